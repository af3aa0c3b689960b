version: 1
id: late-compaction
category: history
for: part
summary: A coding agent carries a very long history, and compacting it sooner would pay.
params:
  compact_tokens: 120000
  summary_tokens: 10000
  min_calls: 20
  min_saving: 0.2
  advice_saving: 0.05
let:
  long: owner.uncompacted(compact_tokens)
  # The remedy has no words where the owner has no say, as over a sub-agent's history.
  often: long.calls >= min_calls and remedy.words
when:
  warning: often and saving.share >= min_saving
  info: often and saving.share >= advice_saving
only_money: true
evidence: long
confidence: medium
message: >-
  {{ long.calls | plural('call') }} sent over {{ compact_tokens | number }} tokens, and up to
  {{ long.worst.tokens | number }}. Every step pays to read all of it again.
details: >-
  The saving allows {{ summary_tokens | number }} tokens for each summary, and none for files that
  are read again.
why: >-
  An agent compacts only when its window is nearly full, and a large window fills late. Until then
  each step rereads the whole history, and each pause that outlasts the cache writes it all again.
example: |
  Step 120 of one session sends 295,000 tokens, most of them about work that is done.
remedy: {change: compact-at, with: {tokens: compact_tokens, summary_tokens: summary_tokens}}
