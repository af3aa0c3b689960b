version: 1
id: no-citation-instructions
category: retrieval
for: part
summary: Chunks have no labels, or nothing asks for citations.
params: {min_share: 0.8}
let:
  found: citations.unasked
when:
  info: found and found.share >= min_share
evidence: found
confidence: {high: not found.worst.labelled, medium: true}
message: >-
  {% if found.worst.labelled %}The chunks have labels, but nothing asks the model to cite them.
  {% else %}The chunks have no labels, so a reply cannot say which one it used.{% endif %}
why: >-
  A citation lets a reader, or a test, check an answer against its source, and shows which chunks
  were worth retrieving.
example: |
  Use the context to answer.
  Refunds take five days.
  ---
  Exchanges are free.
fix: >-
  {% if not found.worst.labelled %}Put a label such as [Source 1] above each chunk.{% endif %}
  {% if not found.worst.asked %}Add to {{ calls.api.instructions }}: "After each claim, cite its source
  by its label."{% endif %}
