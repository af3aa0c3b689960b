version: 1
id: window-pressure
category: budget
for: part
summary: The input and the output limit take nearly all of the window.
params: {max_share: 0.85}
let:
  full: window.fuller_than(max_share)
  past: probes.past_effective_length
when:
  warning: past or full
evidence: past or full
confidence: {high: past or not full.worst.estimated, medium: true}
message: >-
  {% if past %}{{ past.worst.input | number }} tokens of input are past the effective length of
  {{ past.worst.length | number }} that was measured for {{ past.worst.model }}.{% else %}
  {{ 'About ' if full.worst.estimated }}{{ full.worst.input | number }} tokens of input
  {% if full.worst.limit %}and an output limit of {{ full.worst.limit | number }}{% endif %}
  take {{ full.worst.use | percent }} of the
  {% if full.worst.max_input < full.worst.window and full.worst.input / full.worst.max_input >= full.worst.use %}
  {{ full.worst.max_input | number }} that {{ full.worst.model }} accepts.
  {% else %}{{ full.worst.window | number }}-token window.{% endif %}{% endif %}
why: >-
  A call this full is one long document or tool result from being refused, and whatever is cut in
  a hurry to make it fit is seldom the least useful part. With the `--results` of
  `ctxaudit probe needle`, the limit is the length beyond which the model was seen to miss things.
example: |
  window   128,000
  input    112,000
  limit      4,000   91% used
fix: >-
  {% if past %}Give each zone a budget, and keep the input under {{ past.worst.length | number }}
  tokens.{% else %}
  Give each zone a budget, and trim before the window is {{ max_share | percent }} full. Start with
  the largest zone, {{ full.worst.largest }}.
  {% if full.worst.limit > full.worst.window / 4 %}Or lower {{ calls.api.limit }}, if replies never
  need that much.{% endif %}{% endif %}
