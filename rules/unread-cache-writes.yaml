version: 1
id: unread-cache-writes
category: cache
for: part
summary: Calls pay to write to the cache what no call reads.
params: {min_tokens: 256, min_calls: 4, min_share: 0.5, min_saving: 0.03}
let:
  found: cache.unread_writes(min_tokens)
when:
  warning: found.calls >= min_calls and found.share >= min_share and saving.share >= min_saving
only_money: true
evidence: found
message: >-
  {{ found.tokens | number }} tokens were written to the cache at a premium, and never read.
why: >-
  On Claude, and on GPT-5.6 and later, a write costs at least a quarter more than plain input. A
  question or a document that is sent once should not be written.
example: |
  Each call writes its own 1,500-token question behind a shared system prompt.
remedy: {change: place-markers}
