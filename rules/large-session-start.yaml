version: 1
id: large-session-start
category: budget
for: part
summary: What a coding agent sends before any work is large for a project, or jumped on some day.
params: {max_tokens: 40000, usual_tokens: 25000, jump_tokens: 8000, min_saving: 0.05}
let:
  starts: owner.large_starts(max_tokens, jump_tokens)
  it: starts.worst
  target: it.before or usual_tokens
when:
  # What an upgrade of the agent adds is not the owner's doing.
  warning: >-
    starts and (it.start > max_tokens or not it.upgraded)
    and (not saving.known or saving.share >= min_saving)
  info: starts
only_money: true
evidence: starts
confidence: {high: starts.count >= 3, medium: true}
message: >-
  Sessions start with about {{ it.start | number }} tokens of system prompt, tools and instruction
  files, which every call sends again.
  {% if it.day %}That was {{ it.before | number }} until {{ it.day }}
  {{- ", when the agent's version changed" if it.upgraded }}.{% endif %}
details: The saving takes no session's start below {{ target | number }} tokens.
why: >-
  The log seldom shows the start of a session, but the first call's usage gives its size. It grows
  with every MCP server, plugin, skill and line of an instructions file, and is paid for on every
  call, used or not.
example: |
  Until March 2 a session's first call took 18,000 tokens. Since then it takes 52,000.
remedy:
  change: shrink-start
  with: {tokens: "[it.start - target, 0] | max", down_to: target}
