version: 1
id: binary-as-text
category: tools
for: part
summary: Base64 or a data URL is sent as text.
params: {min_tokens: 700}
let:
  encoded: content.base64(min_tokens)
  it: encoded.worst
when:
  warning: encoded
evidence: encoded
message: >-
  {% if it.tool %}A result of {{ it.tool }}{% else %}The prompt{% endif %} holds
  {{ it.characters | number }} characters of base64 as text: about {{ it.size | number }} tokens
  {%- if it.sends > 1 %}, in each of {{ it.sends | plural('call') }}{% endif %}.
why: >-
  A model cannot see an image or read a file that is given as base64 text. It takes about three
  times the tokens that length / 4 suggests, where the same screenshot as an image takes a
  thousand or two.
example: |
  {"type": "tool_result", "content": "data:image/png;base64,iVBORw0KGgo..."}
fix: >-
  {{ remedy.words }} If the model has to see it, send it as an image or a file part, which takes
  back a little of the saving.
remedy: {change: strip-binary}
silences: [oversized-tool-result]
