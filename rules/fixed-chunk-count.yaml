version: 1
id: fixed-chunk-count
category: retrieval
for: part
summary: Every question gets the same number of chunks.
params: {min_questions: 8, min_chunks: 3, weak_share: 0.5}
let:
  fixed: chunks.fixed(weak_share)
when:
  info: fixed.count >= min_questions and fixed.worst.count >= min_chunks
evidence: fixed
confidence: {high: fixed.worst.weak, medium: true}
message: >-
  All {{ fixed.count | plural('question') }} got exactly {{ fixed.worst.count }} chunks.
  {% if fixed.worst.weak %}In one, {{ fixed.worst.weak }} scored under {{ weak_share | percent }}
  of the best.{% endif %}
why: >-
  A fixed top-k pads a simple question with weak chunks that cost money and distract, and cuts a
  broad one short while the window has room.
example: |
  "What is the fee?"      0.95 0.31 0.28 0.22 0.20
  "Compare all plans."    0.88 0.87 0.87 0.86 0.85
fix: >-
  Retrieve more than you need, drop what scores far under the best, and fill a token budget with
  the rest.
