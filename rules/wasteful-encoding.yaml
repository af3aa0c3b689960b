version: 1
id: wasteful-encoding
category: tools
for: part
summary: Escapes, double encoding or deep indentation make text take far more tokens than it needs.
params: {min_tokens: 200, min_share: 0.05, min_saving: 0.03}
let:
  wasted: content.encoded(min_tokens, min_share)
  it: wasted.worst
when:
  warning: wasted and (not saving.known or saving.share >= min_saving)
only_money: true
evidence: wasted
message: >-
  Up to {{ it.tokens | number }} tokens of a call, {{ it.share | percent }} of its input, go on
  {{ it.wastes | join(' and ') }}{% if it.tool %}, as in the results of {{ it.tool }}{% endif %}.
why: >-
  A Chinese or Russian character that is written as a \u escape takes several times the tokens, and
  is harder for the model to read. JSON inside a JSON string pays for each backslash, and indented
  JSON for each line. A few escapes in English text are not counted.
example: |
  json.dumps(rows) gives {"note": "\u8ba2\u5355\u5df2\u786e\u8ba4"}
remedy: {change: encode-plainly}
