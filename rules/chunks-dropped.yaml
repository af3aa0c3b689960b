version: 1
id: chunks-dropped
category: retrieval
for: part
summary: Most retrieved chunks, or the best one, never reach the prompt.
params: {min_sent_share: 0.5, min_share: 0.1}
let:
  dropped: retrieval.dropped(min_sent_share)
  worst: dropped.worst
when:
  warning: dropped and dropped.share >= min_share
evidence: dropped
confidence: {high: worst.lost_best, medium: true}
message: >-
  {{ worst.sent }} of {{ worst.retrieved | plural('retrieved chunk') }} reached the
  prompt{{ ', and the best one did not' if worst.lost_best }}.
  {% if not calls.alone %}Chunks are lost in {{ dropped.share | percent }} of calls.{% endif %}
why: >-
  When a budget cuts the list in silence, the search looks right in its own logs and the model
  still never sees the answer. The rule compares the log's `retrieved` list with the prompt.
example: |
  retrieved  10 chunks, best 0.94
  sent        4 chunks, best 0.81
fix: >-
  {% if worst.lost_best %}Sort by score before cutting to the budget, and cut from the weakest.
  {% elif not worst.sent %}Check that the template is filled with what the retriever returned.
  {% else %}Reserve room for the chunks before history takes it, or retrieve fewer.{% endif %}
  If a reranker drops them on purpose, log its output and its scores as `retrieved`.
