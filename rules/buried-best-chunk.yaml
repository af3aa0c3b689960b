version: 1
id: buried-best-chunk
category: retrieval
for: part
summary: The best chunk sits in the middle of the retrieved text, where it is most often missed.
params: {min_chunks: 5, middle: 0.4, min_lead: 0.05, min_bm25_lead: 0.3, min_share: 0.33}
let:
  buried: chunks.buried(min_chunks, middle, min_lead, min_bm25_lead)
  worst: buried.worst
  guessed: worst.basis in ['BM25', 'reranker']
when:
  # One guess among several calls is as likely to be chance.
  warning: >-
    probes.order_matters != false and buried and buried.share >= min_share
    and (not guessed or buried.calls > 1 or buried.share == 1)
evidence: buried
confidence:
  high: not guessed or (worst.basis == 'reranker' and buried.calls >= 5 and worst.delimited)
  medium: worst.delimited and (worst.basis == 'reranker' or buried.calls >= 5)
message: >-
  The best chunk{% if guessed %}, as guessed by {{ 'BM25' if worst.basis == 'BM25' else 'the reranker' }}
  against the question,{% endif %}
  is number {{ worst.position }} of {{ worst.count }}, {{ worst.depth | percent }} of the way in.
  {% if not calls.alone %}It is in the middle in {{ buried.share | percent }} of the calls with
  {{ min_chunks }} chunks or more.{% endif %}
  {% if probes.order_matters %}Measured on this prompt, answers were right
  {{ probes.position_curve }}.{% endif %}
why: >-
  Models use the start and the end of a long context better than its middle. Scores come from the
  log's `retrieved` list, a retriever's span or the chunks' headers. With none, BM25 against the
  question, or `--reranker`, stands in, and only where one chunk clearly wins. Chunks that follow one document's
  order are left alone. Bare paragraphs are ranked only where a template holds as many, but other
  ones, from question to question; `ctxaudit fix` moves them only if each recurs on its own. `ctxaudit probe position`
  measures your own model: with its `--results`, the rule cites that curve, or stays quiet.
example: |
  [Source 1] 0.52  [Source 2] 0.61  [Source 3] 0.95  [Source 4] 0.58  [Source 5] 0.49
fix: "{{ remedy.words }} This is for better answers; it saves no money."
remedy: {change: reorder-chunks}
silences: [unordered-chunks]
