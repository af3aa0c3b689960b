version: 1
id: unbounded-history
category: history
for: part
summary: A conversation resends all of its history, and nothing ever trims it.
params:
  max_turns: 10
  max_share: 0.6
  min_tokens: 500
  turns_left: 5
  large_tokens: 150000
  keep_turns: 5
  keep_steps: 25
let:
  coded: source.growing_history
  long: owner.takes_turns and history.long(max_turns, max_share, min_tokens)
  filling: history.filling(turns_left)
  flat: not (long or filling) and history.flattened(max_turns, max_share, min_tokens)
  found: coded or long or filling or flat or history.large(large_tokens)
  it: found.worst
  usual: keep_steps if it.unit == 'step' or not owner.takes_turns else keep_turns
  keep: "keep_turns if coded else [usual, [1, (it.overflows or 3 * usual) // 3] | max] | min"
when:
  warning: coded or long or filling or flat
  info: found
evidence: found
confidence: {high: not (coded or calls.alone), medium: true}
message: >-
  {% if coded %}History is never trimmed: each turn is added to a list that is sent whole, so the
  cost grows with the square of a conversation's length until the window is full.
  {% else %}History is never trimmed{% if it.sessions > 1 %} in {{ it.sessions | plural('session') }}{% endif %}.
  By {{ it.unit }} {{ it.length | number }} the input is {{ it.input | number }} tokens, and each
  {{ it.unit }} adds about {{ it.growth | number }}
  {%- if it.overflows %}: the window is full at about {{ it.unit }} {{ it.overflows | number }}{% endif %}.{% endif %}
details: |
  {% if not coded %}
  {% for length, input, cost in it.curve %}
  {{ it.unit }} {{ length | number }}: {{ input | number }} tokens{% if cost %}, {{ cost | usd }} spent so far{% endif %}
  {% endfor %}
  {% if it.starves %}retrieved text is under 20% of the input from {{ it.unit }} {{ it.starves | number }}{% endif %}
  {% if it.costs_more %}the long-context price applies from about {{ it.unit }} {{ it.costs_more | number }}{% endif %}
  {% endif %}
why: >-
  Every call resends all that came before, so a conversation's cost grows with the square of its
  length. Caching makes those tokens cheaper, but they still take time, count against rate limits
  and fill the window. A very long agent session that still fits its window is reported as advice.
example: |
  Turn 1 sends 400 tokens, turn 15 sends 6,000 and turn 30 sends 12,000.
fix: "{{ remedy.words }} A window that slides on every call breaks the cache."
risk: >-
  {% if history.binds_thinking %}This model rejects thinking blocks once what precedes them changes,
  so drop those at each cut.{% endif %}
remedy: {change: history-batch, with: {turns: keep}}
