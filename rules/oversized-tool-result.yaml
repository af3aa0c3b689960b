version: 1
id: oversized-tool-result
category: tools
for: prompt
summary: One tool result takes a large part of the prompt.
params: {max_tokens: 10000, window_share: 0.25}
let:
  big: results.over(max_tokens, window_share)
  it: big.worst
  cap: it.limit // 2
when:
  warning: big
evidence: big
message: >-
  {{ it.tool }} returned about {{ it.size | number }} tokens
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
fix: >-
  {% if calls.producer in ('claude-code', 'claude-trace') %}
  {% if it.tool == 'Read' %}Ask for line ranges of large files, or set
  CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS={{ cap }}.
  {% elif it.tool == 'Bash' %}Filter the command's output, or set BASH_MAX_OUTPUT_LENGTH={{ 3 * cap }}.
  {% elif it.tool.startswith('mcp__') %}Set MAX_MCP_OUTPUT_TOKENS={{ cap }}.
  {% else %}Ask for less at a time, or leave the reading to a subagent that reports briefly.{% endif %}
  {% elif calls.producer == 'codex' %}Set tool_output_token_limit = {{ cap }} in config.toml.
  {% elif calls.producer == 'mini-swe-agent' %}Cut the output shorter in observation_template.
  {% else %}Cap results at about {{ cap | number }} tokens before they enter
  `{{ calls.api.messages }}`: keep the start and the end, and let the model page through or search
  the rest.{% endif %}
remedy: {change: cap-results, with: {tokens: cap}}
