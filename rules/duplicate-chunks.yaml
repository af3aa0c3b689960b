version: 1
id: duplicate-chunks
category: retrieval
for: part
summary: A passage, or nearly the same one, is in one prompt twice.
params: {min_tokens: 40, min_share: 0.1, min_input_share: 0.02}
let:
  found: chunks.duplicates
  worst: found.worst
  common: calls.alone or (found.calls > 1 and found.calls >= min_share * calls.count)
when:
  warning: >-
    found and worst.tokens >= min_tokens and found.share >= min_share
    and (common or worst.input_share >= min_input_share)
only_money: true
evidence: found
confidence: {high: worst.exact, medium: true}
message: >-
  {{ worst.copies | plural('chunk repeats', 'chunks repeat') }} a passage that is already in the
  prompt{{ ', nearly word for word' if not worst.exact }}: about {{ worst.tokens | number }} tokens.
  {% if worst.relisted %}The same list of chunks is put in twice.{% endif %}
  {% if found.calls > 1 %}There are copies in {{ found.calls | plural('call') }}.{% endif %}
why: >-
  A copy is paid for twice, takes the place of other evidence and makes one source look like two.
  Copies come from documents indexed twice, from merged searches, and from retrieving again what
  an earlier turn still holds. The saving counts exact copies only. Worked examples, segments to
  translate and versions to compare are left alone, and so is a rare copy that costs little.
example: |
  [Source 1] Refunds are paid within five working days...
  [Source 4] Refunds are paid within five working days...
fix: >-
  {{ remedy.words }}
  {% if worst.relisted %}Look for a template that has its placeholder twice, as where an instruction
  names it.
  {% else %}Look for documents that were indexed twice
  {{- ', and rerank for diversity (MMR)' if not worst.exact }}.{% endif %}
remedy: {change: drop-duplicate-chunks, with: {near: worst.only_near}}
silences: [repeated-content]
