version: 1
id: unconditional-tools
category: tools
for: part
summary: Many tools go with every call, and are never called.
params:
  min_tools: 8
  many_tools: 20
  min_unused_tokens: 1000
  min_unused_share: 0.25
  min_replies: 3
  max_tokens: 10000
  window_share: 0.25
let:
  unsized: source.whole_tool_list
  unused: tools.unused
  it: unused.worst
  twins: not unsized and it.twins
  large: >-
    tools.tokens >= max_tokens or tools.window_share >= window_share
    or (source.rendered and tools.loaded >= many_tools)
  wasteful: >-
    (tools.loaded >= min_tools or (large and not tools.replies))
    and unused and it.tokens >= min_unused_tokens and it.count > tools.deferred
    and (it.count >= min_unused_share * tools.loaded or it.tokens >= max_tokens)
when:
  warning: wasteful and (tools.replies >= min_replies or large)
  info: >-
    unsized or wasteful
    and (tools.replies > 0 or source.rendered or (it.count < tools.loaded and not calls.alone))
only_money: true
evidence: unsized or unused
confidence: {high: tools.replies >= 50, medium: source.rendered or tools.replies >= 10}
message: >-
  {% if unsized %}Every tool that a server lists goes with every call. To size them, pass its
  tools/list reply as --tools.
  {% elif tools.replies %}{{ it.count }} of {{ tools.loaded }} tools go with every call and were never
  called in {{ tools.replies | plural('reply', 'replies') }}. They take about
  {{ it.tokens | number }} tokens a call.
  {% else %}{{ tools.loaded | plural('tool takes', 'tools take') }} about {{ tools.tokens | number }} tokens of every call.
  {% if source.rendered %}Only a log can show which are needed.
  {% elif it.count < tools.loaded %}The log has no replies, and its histories never call
  {{ it.count }} of them.{% else %}The log has no replies to show which are needed.{% endif %}
  {% endif %}
  {% if twins %}{{ twins | length | plural('tool is', 'tools are') }} there twice, such as
  {{ twins[0] | join(' and ') }}.{% endif %}
details: |
  {% for name, tokens in ([] if unsized else it.by_server) %}
  server {{ name }}: {{ tokens | number }} tokens
  {% endfor %}
  {% for name, tokens in ([] if unsized else it.by_tool) %}
  {{ name }}: {{ tokens | number }} tokens
  {% endfor %}
why: >-
  A tool's definition is paid for on every call, used or not, and models choose worse among dozens
  of tools. MCP servers often bring many more than a task needs.
example: |
  25 tools go with each of 60 calls, and the replies only ever call three.
fix: >-
  {{ remedy.words }} {{ 'Look for a server that is registered twice.' if twins }}
  Keep the list the same from call to call, or the cache is lost.
remedy: {change: defer-tools}
