version: 1
id: orphaned-tool-result
category: tools
for: part
summary: A tool's result is sent without its call, or a call without its result.
let:
  orphans: results.orphans
  it: orphans.worst
when:
  error: orphans
evidence: orphans
message: >-
  {{ orphans.calls | plural('call') }} sent
  {% if it.lacks == 'call' %}a tool result whose call is missing
  {%- else %}a call of {{ it.tool }} that has no result{% endif %}.
  {% if it.rejected %}The provider rejected {{ it.rejected | number }} of them.{% endif %}
why: >-
  Most APIs refuse such a request. Trimming by a number of messages cuts between a call and its
  result, and a cancelled or failed tool leaves its call open. Once that history is stored, every
  later call of the conversation fails too. History that the server holds is not judged.
example: |
  "messages": [{"role": "system", ...}, {"role": "tool", "tool_call_id": "call_7", ...}]
fix: >-
  {{ remedy.words }}
  {% if it.lacks == 'call' %}Better still, cut history only where the user speaks.
  {% else %}Better still, store a result for every call, even one that failed or was cancelled.{% endif %}
remedy: {change: drop-orphans}
silences: [rejected-calls]
