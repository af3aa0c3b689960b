version: 1
id: retrieval-starved
category: retrieval
for: part
summary: History crowds out retrieved text.
params: {min_share: 0.2, min_history_tokens: 2000}
let:
  starved: retrieval.starved(min_share, min_history_tokens)
  worst: starved.worst
  hoards: 2 * worst.old_passages > worst.tokens
when:
  warning: starved and (worst.shrank or starved.calls >= 3 or calls.alone)
evidence: starved
confidence: {high: worst.shrank, medium: not calls.alone}
message: >-
  By turn {{ worst.turn }}, retrieved text is {{ worst.share | percent }} of the input, beside
  {{ worst.tokens | number }} tokens of history.
  {% if hoards %}Of those, {{ worst.old_passages | number }} are passages that were retrieved for
  earlier questions.{% endif %}
  {% if worst.shrank %}It shrank from {{ worst.at_first | number }} to
  {{ worst.retrieved | number }} tokens while history grew.{% endif %}
why: >-
  History grows with every turn. If chunks get whatever room is left, the late answers of a
  conversation rest on less and less evidence, and nothing fails to show it.
example: |
  turn  1   history      0   retrieved 4,000
  turn 20   history 11,000   retrieved 1,200
fix: >-
  {{ remedy.words }}
  {{ 'The saving leaves out the cost of the chunks that would come back.' if worst.shrank }}
remedy:
  change: retrieval-floor
  with: {tokens: '[worst.at_first, worst.retrieved] | max', share: min_share, forget: hoards}
