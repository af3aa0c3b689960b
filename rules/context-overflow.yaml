version: 1
id: context-overflow
category: budget
for: part
summary: The input and the output limit exceed the window, or the limit exceeds the model's maximum.
params: {min_reply_tokens: 256}
let:
  too_high: window.over_maximum
  found: too_high or window.overflows or window.squeezed
  worst: found.worst
  sized: worst.window is defined and worst.excess > 0
  blames_limit: sized and worst.cause == 'limit' and worst.room >= min_reply_tokens
when:
  error: too_high or window.overflows
  warning: found
evidence: found
confidence: {high: too_high or worst.refused or not worst.estimated, medium: true}
message: >-
  {% if too_high %}The output limit{{ ' of ' ~ worst.limit | number if worst.limit }} is over the
  {{ worst.maximum | number }} tokens that {{ worst.model }} can write, so
  {{ found.calls | plural('call') }} {{ 'failed' if worst.refused else 'will fail' }}.
  {% elif worst.refused %}{{ found.calls | plural('call was', 'calls were') }} refused as too long.
  {% endif %}
  {% if blames_limit %}The output limit of {{ worst.limit | number }} is too large:
  {{ 'about ' if worst.estimated }}{{ worst.input | number }} tokens of input leave only
  {{ worst.room | number }} of the {{ worst.window | number }}-token window.
  {% elif sized and worst.input > worst.max_input %}The input of
  {{ 'about ' if worst.estimated }}{{ worst.input | number }} tokens is over the
  {{ worst.max_input | number }} that {{ worst.model }} takes.
  {% elif sized %}The input of {{ 'about ' if worst.estimated }}{{ worst.input | number }} tokens
  leaves {{ worst.room | number }} of the {{ worst.window | number }}-token window, for an output
  limit of {{ worst.limit | number }}.
  {% endif %}
  {% if not (too_high or window.overflows) %}The call may be accepted, but a long reply cannot fit.
  {% endif %}
  {% if sized and window.cuts and worst.input > worst.max_input %}This host drops the excess in
  silence.{% endif %}
why: >-
  Most providers refuse a request whose input and output limit do not fit the window together, so
  even a short prompt fails when the limit is set to the model's maximum. Others accept it and
  stop the reply early, which is a warning here. OpenAI and Anthropic also refuse a limit over the
  model's maximum, however short the input. A logged answer or refusal outweighs our count.
example: |
  window     8,192
  input      7,000
  limit      2,000   808 too many: context_length_exceeded
fix: >-
  {{ remedy.words if remedy.edits }}
  {% if blames_limit and not remedy.edits %}Lower {{ calls.api.limit }} to
  {{ worst.room | number }} or less, and work it out for each call as the window less the input.
  {% endif %}
  {% if too_high %}{% if not remedy.edits %}Lower {{ calls.api.limit }} to
  {{ worst.maximum | number }} or less.{% endif %}
  {% elif blames_limit %}{% if worst.limit < worst.window / 2 %}To keep the limit as it is, cut
  {{ worst.excess | number }} tokens of input.{% endif %}
  {% elif sized %}Count the input before sending, and cut {{ worst.excess | number }} tokens or more.
  The largest zone is {{ worst.largest }}.
  {% else %}Count the input before sending, and keep it and {{ calls.api.limit }} within the window.
  For the figures, give this host's window under `models` in ctxaudit.yaml.{% endif %}
remedy: {change: reserve-output, with: {min_tokens: min_reply_tokens}}
silences: [window-pressure]
