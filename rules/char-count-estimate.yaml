version: 1
id: char-count-estimate
category: budget
for: part
summary: Tokens are estimated as length / 4, and that is wrong for this text.
params: {max_error: 0.10, level_calls: 4, advice_error: 0.20, advice_tokens: 500}
let:
  coded: source.length_estimates()
  written: coded or source.length_estimates(harmless=true)
  overflows: estimates.let_through(max_error)
  wrong: estimates.off(max_error) if estimates.logged else none
  logged: wrong if wrong and wrong.worst.method == 'length / 4' else none
  usage: estimates.guessed_usage(max_error)
  level: none if estimates.logged else estimates.levelled(level_calls, max_error)
  advice: none if estimates.logged else estimates.low(advice_error, advice_tokens)
  found: written or overflows or logged or usage or level or advice
  worst: found.worst
when:
  error: overflows
  warning: coded or logged or usage or level
  info: written or advice
evidence: found
confidence: {high: written or logged or usage, medium: overflows or level}
message: >-
  {% if written %}Tokens are estimated as length / {{ '%g' | format(worst.divisor) }}
  {%- if not coded %}, as a fallback or for display{% endif %}. That is far too few for code, JSON
  and most languages but English.
  {% else %}{% if overflows %}{{ overflows.calls | plural('call') }}
  {{ 'overflowed' if worst.refused else 'will overflow' }} the {{ worst.window | number }}-token
  window, though length / 4 says that there is room: it gives
  {% elif logged %}The logged estimate is length / 4: it gives
  {% elif usage %}The logged usage is length / 4, not a real count: it gives
  {% elif level %}{{ level.calls | plural('prompt') }} level off at about
  {{ (4 * worst.budget) | number }} characters, as if cut to {{ worst.budget | number }} tokens by
  length / 4. That gives
  {% else %}Do not budget this prompt by length / 4: it gives{% endif %}
  {{ worst.estimate | number }} tokens for about {{ worst.real | number }},
  {{ worst.error | abs | percent }} too {{ 'few' if worst.error < 0 else 'many' }}.{% endif %}
details: |
  {% if not written %}
  {{ '%-14s %10s %10s %7s' | format('zone', 'length / 4', 'tokens', 'error') }}
  {% for zone in estimates.by_zone(found) %}
  {{ '%-14s %10s %10s %+6.0f%%' | format(zone.name | replace('_', ' '), zone.estimate | number,
     zone.real | number, 100 * (zone.estimate / zone.real - 1)) }}
  {% endfor %}
  {% if worst.at_risk %}An estimate above {{ worst.at_risk | number }} risks an overflow.{% endif %}
  {% endif %}
why: >-
  Four characters a token is roughly true of English prose alone. Code, JSON and most other
  languages take more tokens, and Japanese or base64 about three times as many. A budget kept by
  length lets through requests that overflow, or leaves room unused.
example: |
  60,000 characters of German    length / 4: 15,000    real: 19,400
  window: 16,385                 context_length_exceeded
fix: >-
  {% if not written and usage and not logged %}Have the gateway pass on the provider's usage. {% endif %}Count with
  {{ worst.counter }} before sending, tools and framing included, and keep a margin of 5%.
silences: [context-overflow]
