version: 1
id: wrong-tokenizer
category: budget
for: part
summary: The application counts tokens with another model's tokenizer.
params: {max_error: 0.05}
let:
  wrong: estimates.off(max_error)
  worst: wrong.worst
when:
  warning: wrong and worst.method not in (none, 'length / 4')
evidence: wrong
message: >-
  The logged estimate tracks the {{ worst.method }} tokenizer, which {{ worst.model }} does not use.
  It gives {{ worst.estimate | number }} tokens for about {{ worst.real | number }},
  {{ worst.error | abs | percent }} too {{ 'few' if worst.error < 0 else 'many' }}.
details: |
  {% if worst.at_risk %}An estimate above {{ worst.at_risk | number }} risks an overflow.{% endif %}
why: >-
  Tokenizers differ by a tenth to a half on the same text. Libraries often fall back to tiktoken
  without a word for a model that they do not know, and budgets and cost figures are then off by
  that much.
example: |
  model: claude-opus-4-7    estimated_tokens: 6,750 (o200k_base)
  usage.input_tokens: 10,100
fix: >-
  Count with {{ worst.counter }}, or start from the last reply's usage and estimate only what was
  added since.
