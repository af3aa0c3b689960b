version: 1
id: metadata-overhead
category: retrieval
for: part
summary: Headers and separators take a large part of the retrieved tokens.
params: {max_share: 0.2, min_tokens: 60, min_share: 0.33}
let:
  padded: retrieval.padded(max_share, min_tokens)
  worst: padded.worst
when:
  warning: padded and padded.share >= min_share
only_money: true
evidence: padded
confidence: high
message: >-
  Headers and separators are {{ worst.share | percent }} of the retrieved text:
  {{ worst.tokens | number }} tokens for {{ worst.chunks | plural('chunk') }}.
why: >-
  Ids, paths, hashes and timestamps take many tokens each and seldom help the answer. Frameworks
  print all of a document's metadata unless told otherwise.
example: |
  doc_id: 7f3c9a1e-52b4-4c0d-9e61-0b8a7d2f4c13
  file_path: /srv/index/policies/2026/returns_v4_final.pdf
  Refunds are paid within five working days.
remedy: {change: trim-metadata}
