version: 1
id: truncated-reply
category: budget
for: part
summary: Replies stop at their output limit, or the limit is too small for what is asked.
params:
  min_limit: 17          # a smaller limit is meant to cut: a label, a ping or a cache pre-warm
  long_form_limit: 256
  warning_share: 0.01
  failing_share: 0.1
let:
  cut: replies.cut(min_limit) if replies.count else none
  unusable: replies.cut(min_limit, unusable=true) if cut else none
  found: cut or replies.cramped(long_form_limit, min_limit)
  worst: found.worst
when:
  error: unusable and unusable.share >= failing_share
  warning: cut.share >= warning_share if cut else found
  info: cut
evidence: found
confidence: {high: cut, medium: true}
message: >-
  {% if not cut %}The prompt asks for a long reply, and the output limit is {{ worst.limit }} tokens.
  {% else %}{{ cut.count | number }} of {{ replies.count | plural('reply', 'replies') }}
  {{ 'was cut off' if cut.count == 1 else 'were cut off, the longest' }}
  {% if worst.cause == 'limit' %}at its output limit of {{ worst.limit | number }} tokens.
  {% elif worst.cause == 'window' %}by the window, at {{ worst.output | number }} tokens.
  {% elif worst.cause == 'default' %}at {{ worst.output | number }} tokens by the provider's own
  limit, as the request sets none.
  {% else %}at {{ worst.output | number }} tokens.{% endif %}
  {% if unusable %}{{ unusable.count | number }} cannot be used:
  {{ 'it' if unusable.count == 1 else 'one' }} lost {{ unusable.worst.lost }}
  {{- ', as reasoning took every token' if unusable.worst.lost == 'the whole answer' }}.{% endif %}{% endif %}
why: >-
  A reply that reaches its limit comes back as a success, and is paid for in full. A cut tool call
  or JSON object cannot be parsed, and a retry fails in the same way. Reasoning counts against the
  limit too, and can use all of it.
example: |
  max_tokens: 4096
  stop_reason: max_tokens   in the middle of a tool call's arguments
fix: >-
  {% if cut and worst.cause == 'window' %}Cut the input, so that it leaves room for the reply.
  {% elif cut and worst.cause == 'default' %}Set {{ calls.api.limit }} yourself, well above
  {{ worst.output | number }}.
  {% elif unusable and unusable.worst.lost == 'the whole answer' %}Raise {{ calls.api.limit }} to
  hold the reasoning as well as the answer, or ask for less reasoning.
  {% else %}Raise {{ calls.api.limit }}, or ask for a shorter reply: only the tokens that are
  written are billed.{% endif %} Check the stop reason before you use a reply.
