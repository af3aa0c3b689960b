version: 1
id: repeated-content
category: history
for: part
summary: The same file, result or instruction is in one prompt more than once.
params: {min_tokens: 300, min_share: 0.1, large_tokens: 5000}
let:
  copies: content.repeated(min_tokens, min_share) or content.repeated(large_tokens)
  it: copies.worst
  lines: source.said_twice  # in an agent's instruction files
when:
  warning: copies or lines.tokens >= min_tokens
  info: lines
only_money: true
evidence: lines or copies
message: >-
  {% if lines %}{{ lines.count | plural('line is', 'lines are') }} said twice, which adds about
  {{ lines.tokens | number }} tokens to every call.
  {% else %}Up to {{ it.tokens | number }} tokens of a call, {{ it.share | percent }} of its input, are
  {{ 'exact copies of text that it already holds' if it.form in ('exact', 'history') else 'content that it already holds in another form' }}
  {%- if it.tool %}, such as a result of {{ it.tool }}{% endif %}.{% endif %}
why: >-
  A second copy tells the model nothing new, and is paid for on every later call. It may be
  in another form, as when a result comes as text and as JSON, a file is attached and then read, or
  tools are described in the system prompt too.
  Short texts, such as a reminder after long documents, are not counted, nor are two versions of a text in one
  message, such as a file before and after an edit.
example: |
  An agent reads the same unchanged file three times, and all three results stay in the history.
fix: "{{ 'Say each thing once, in one of the files.' if lines else remedy.words }}"
remedy: {change: drop-repeats}
