version: 1
id: oversized-tool-result
category: tools
for: part
summary: One tool result takes a large part of the prompt.
params: {max_tokens: 10000, window_share: 0.25}
let:
  big: results.over(max_tokens, window_share)
  it: big.worst
  cap: it.limit // 2
when:
  warning: big
only_money: owner.manages_window
evidence: big
message: >-
  {{ 'A tool' if it.tool == 'a tool' else it.tool }} returned about {{ it.size | number }} tokens
  {%- if it.sends > 1 %}, which went with {{ it.sends | plural('call') }}{% endif %}.
  {% if it.results > 1 %}{{ it.results | number }} results are over {{ it.limit | number }}.{% endif %}
details: |
  {% for name, tokens in it.by_tool if it.sends > 1 or it.results > 1 %}
  {{ name }}: {{ tokens | number }} tokens in all, resends included
  {% endfor %}
why: >-
  A result stays in the history, so it is paid for again on every later call. One that passes the
  window ends the session, since each retry sends it again.
example: |
  A shell tool returns a whole 30,000-token log file, and the next 40 calls carry it.
remedy: {change: cap-results, with: {tokens: cap}}
