version: 1
id: frontier-model-summaries
category: history
for: part
summary: Summaries are written by the main model, or cost more than they save.
params: {min_saving: 0.3, min_share: 0.05, min_summaries: 3}
let:
  costly: compaction.on_main_model(min_saving)
  movable: costly and saving.share >= min_share
  unpaid: compaction.unpaid
when:
  warning: movable or unpaid.count >= min_summaries
only_money: true
evidence: costly if movable else unpaid
confidence: medium
message: >-
  {% if movable %}{{ costly.calls | plural('call does', 'calls do') }} nothing but condense text,
  on the main model, {{ costly.worst.model }}. {{ costly.worst.cheaper }} would cost less, even with no cache.
  {% else %}{{ unpaid.count | plural('summary', 'summaries') }} of history cost
  {{ unpaid.worst.cost_usd | usd }}, and saved about {{ unpaid.worst.saved_usd | usd }} of input.
  {% endif %}
why: >-
  A summarizing call reads the whole history and writes at the price of output. A small model does
  that well enough for a fraction. Where history is short or cached, resending it is cheaper than
  any summary. Summarizing calls are known by their English instructions.
example: |
  Every third turn, the chat's own model is asked to "Summarize the conversation so far".
fix: >-
  {{ remedy.words if movable or remedy.edits }}
  {{ 'Summarize less often: once history nears the window.' if not movable }}
remedy: {change: cheaper-summaries}
