version: 1
id: rewritten-history
category: cache
for: part
summary: History that was already cached is edited or dropped on many calls.
params: {max_share: 0.25, min_calls: 2}
let:
  found: cache.changed_history
  often: found.calls >= min_calls and found.share > max_share
  change: found.worst.change
when:
  warning: often and (not saving.known or saving.usd > 0)
  info: often
only_money: true
evidence: found
confidence: {high: found.calls >= 4, medium: true}
message: >-
  {{ {'window': 'The oldest messages are dropped',
      'result': 'A tool result is changed after it was cached',
      'thinking': 'Earlier thinking is stripped',
      'key order': "A tool's arguments or results come back in another key order",
      'last turn': "The user's last message is stored differently from how it was sent",
      'edit': 'An earlier message is edited'}[change] }}
  on {{ found.share | percent }} of follow-up calls, which loses up to
  {{ found.worst.tokens | number }} cached tokens each time.
why: >-
  The cache ends at the first edited token. A window that slides, or a result that is shortened a
  turn later, sends fewer tokens but pays full price for all of them, often more than keeping them.
example: |
  call 11  messages: [turn 1 ... turn 11]
  call 12  messages: [turn 2 ... turn 12]
remedy: {change: append-only}
silences: [dynamic-prefix, misplaced-cache-marker, unread-cache-writes, low-cache-hit-rate]
