version: 1
id: stuffed-corpus
category: retrieval
for: part
summary: A whole corpus goes with each short question, where retrieval would cost less.
params:
  min_tokens: 50000
  max_question_tokens: 1000
  retrieved_tokens: 4000
  index_usd_per_day: 2
  min_calls: 3
let:
  found: sources.stuffed(min_tokens, max_question_tokens)
  index_usd: index_usd_per_day * retrieval.days
when:
  warning: found.calls >= min_calls and saving.usd > index_usd
  info: found and calls.alone
only_money: true
evidence: found
confidence: {high: found.worst.marked and not calls.alone, medium: not calls.alone}
message: >-
  About {{ found.worst.tokens | number }} tokens of documents go with
  {{ 'a short question' if calls.alone else found.calls | plural('short question') }}.
why: >-
  Even read from the cache, a corpus is paid for on every call, and most of it is beside the point.
  The rule replays the log with retrieved chunks in its place, uncached, and fires only when the
  saving is more than an index would cost over the same time. Calls that each bring their own
  document, to summarize or review, are left alone.
example: |
  system   the whole handbook, 120,000 tokens
  user     How many days of leave do I get?
fix: >-
  {{ remedy.words }} The saving leaves out the index, assumed to cost
  {{ index_usd_per_day | usd }} a day.
remedy: {change: retrieve-from-corpus, with: {tokens: retrieved_tokens}}
