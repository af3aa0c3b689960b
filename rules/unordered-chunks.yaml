version: 1
id: unordered-chunks
category: retrieval
for: part
summary: The order of the chunks does not follow their scores.
params: {min_chunks: 5, middle: 0.3, min_lead: 0.05, min_share: 0.5}
let:
  found: chunks.unordered(min_chunks, middle, min_lead)
  worst: found.worst
when:
  info: found and found.share >= min_share
evidence: found
confidence: high
message: >-
  The {{ 'best' if worst.rank == 1 else 'second best' }} chunk is number {{ worst.position }} of
  {{ worst.count }}, with a weaker one at an end{% if not calls.alone %}; the order is off in
  {{ found.share | percent }} of calls{% endif %}.
why: >-
  The two ends of the retrieved text are read best, so they should hold the two best chunks.
  Merging the results of several searches, or passing them through a set, loses the ranking.
example: |
  [Source 1] 0.55  [Source 2] 0.93  [Source 3] 0.48  [Source 4] 0.71  [Source 5] 0.60
fix: "{{ remedy.words }} It saves no money."
remedy: {change: reorder-chunks}
