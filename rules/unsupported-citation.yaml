version: 1
id: unsupported-citation
category: retrieval
for: part
summary: A reply cites a source that was not sent, or one that does not seem to support it.
params: {min_supported: 0.8, min_citations: 5, paraphrased: 0.3}
let:
  unsent: citations.unsent
  supported: citations.supported_share if citations.judged >= min_citations else 1
when:
  # The test fails that share of sound citations that paraphrase, and a few may fail by chance.
  warning: >-
    unsent or (supported < 1
    and supported < min_supported * (1 - paraphrased) - 0.5 / citations.judged ** 0.5)
  info: supported < min_supported
evidence: unsent or citations.unsupported
confidence: {high: unsent}
message: >-
  {% if unsent %}{{ unsent.calls | plural('reply cites', 'replies cite') }} a source that is not
  among the {{ unsent.worst.sent }} sent.
  {% else %}Only {{ citations.supported_share | percent }} of
  {{ citations.judged | plural('citation') }} share their numbers and key terms with the source.
  This is a lexical test, so read a few.{% endif %}
why: >-
  A citation makes a claim look checked. One that points at nothing was invented, or refers to a
  chunk that was cut after the labels were assigned. The test of support compares words and
  numbers only: a paraphrase can fail it, and a denial can pass. A reply in another language than
  its sources is not put to it.
example: |
  sent   [Source 1] [Source 2] [Source 3]
  reply  Refunds take two days [Source 7].
fix: >-
  Label the chunks after the last cut, check each cited label against those sent before showing a
  reply, and tell the model to say so when the sources do not hold the answer.
