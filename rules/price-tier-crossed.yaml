version: 1
id: price-tier-crossed
category: budget
for: part
summary: Calls are just over the size at which the whole call costs more.
params: {max_excess: 0.15, min_share: 0.5}
let:
  near: window.past_price_step(max_excess)
  # A session on its way to a far larger size passes the step too, and a trim would not help it.
  hovering: near and near.calls >= min_share * window.past_price_step().calls
when:
  warning: hovering and not (saving.known and saving.usd < 0)
  info: hovering  # the cache that a trim loses is worth more, in this log
only_money: true
evidence: near
confidence: {high: not near.worst.estimated, medium: true}
message: >-
  {{ near.calls | plural('call is', 'calls are') }} over the {{ near.worst.step | number }}-token
  price step of {{ near.worst.model }}, by {{ 'about' if near.worst.estimated else 'at most' }}
  {{ near.worst.excess | number }} tokens. Past it, every input token costs
  {{ '%g' | format(near.worst.factor | round(1)) }} times as much.
why: >-
  Some models bill the whole call at a higher price once its input passes a set size, and not only
  the tokens beyond it. A prompt that is a few percent over can cost twice as much.
example: |
  gemini-2.5-pro    199,000 tokens of input    $0.25
                    204,000 tokens of input    $0.51
fix: >-
  {% if remedy.edits %}{{ remedy.words }}
  {% else %}Keep the input under {{ near.worst.step | number }} tokens: send fewer or shorter
  documents.{% endif %}
remedy: {change: stay-under-price-step}
