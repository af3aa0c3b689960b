version: 1
id: resent-reasoning
category: history
for: part
summary: The model's reasoning is stored with its answer, and sent back as ordinary text.
params: {min_tokens: 300, min_share: 0.15, min_saving: 0.03, wanted_by: [minimax]}
let:
  resent: content.reasoning(min_tokens, min_share)
  it: resent.worst
  wanted: wanted_by | select('in', calls.model | lower) | list
when:
  warning: resent and not wanted and (not saving.known or saving.share >= min_saving)
only_money: true
evidence: resent
message: >-
  Up to {{ it.tokens | number }} tokens of a call, {{ it.share | percent }} of its input, are the
  reasoning of earlier turns, sent back as text.
why: >-
  Many models write their reasoning between tags in the reply's text. If the reply is stored whole,
  every later call pays for that reasoning again. Typed thinking blocks, worked examples and the
  steps of the current turn are not counted, nor are models that ask to have it back, whose names
  hold a word of `wanted_by`.
example: |
  {"role": "assistant", "content": "<think>The user wants... (900 tokens)</think> Yes, it does."}
remedy: {change: strip-reasoning}
