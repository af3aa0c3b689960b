version: 1
id: stale-tool-results
category: tools
for: part
summary: Old tool results or screenshots are most of the input, and clearing them would pay.
params:
  max_steps: 20
  max_share: 0.5
  keep_steps: 10
  min_saving: 0.05
  max_image_steps: 8
  max_image_share: 0.3
  keep_images: 3
let:
  images: results.stale_images(max_image_steps, max_image_share)
  stale: images or results.stale(max_steps, max_share)
when:
  warning: stale and saving.share >= min_saving
only_money: true
evidence: stale
message: >-
  {% if images %}Images more than {{ max_image_steps }} steps old are much of the input in
  {% else %}Tool results more than {{ max_steps }} steps old are most of the input in{% endif %}
  {{ stale.calls | plural('call') }}: up to {{ stale.worst.tokens | number }} tokens, or
  {{ stale.worst.share | percent }}.
details: |
  {% for name, tokens in stale.worst.by_tool %}
  {{ name }}: {{ tokens | number }} tokens
  {% endfor %}
why: >-
  An agent seldom looks again at a file or an output from long ago, yet pays to resend it at every
  step. Each clearing breaks the cache from that point, so it pays only in batches. A
  screenshot goes stale sooner than text.
example: |
  At step 80, the outputs of steps 1 to 60 are 70% of the input.
remedy: {change: clear-results, with: {keep: keep_steps, images: keep_images if images else none}}
