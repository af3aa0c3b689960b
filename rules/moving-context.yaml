version: 1
id: moving-context
category: cache
for: part
summary: A large fixed text follows the newest message, and so is never read from the cache.
params: {min_tokens: 500, min_saving: 0.05}
let:
  moving: content.moving(min_tokens)
when:
  warning: moving and (not saving.known or saving.share >= min_saving)
only_money: true
evidence: moving
message: >-
  The same {{ moving.worst.tokens | number }} tokens are taken out of the history and sent again
  with the newest message, in {{ moving.calls | plural('call') }}. The cache cannot serve them there.
why: >-
  A cache serves only the start of a request. Text that moves to the end on every turn always comes
  after something new, so it is paid for in full each time. Passages that are retrieved for each
  question do belong at the end, and are not counted.
example: |
  Turn 1: [question 1, document]. Turn 2: [question 1, answer 1, question 2, document].
remedy: {change: pin-context, with: {tokens: min_tokens}}
silences:
  - rewritten-history
  - dynamic-prefix
  - misplaced-cache-marker
  - unread-cache-writes
  - low-cache-hit-rate
