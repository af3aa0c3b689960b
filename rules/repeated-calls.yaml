version: 1
id: repeated-calls
category: budget
for: part
summary: The same request is sent again within minutes, and each attempt is billed.
params: {seconds: 660, min_calls: 2, min_share: 0.05, min_call_tokens: 250, min_tokens: 5000}
let:
  again: extra_calls.repeated(seconds)
  it: again.worst
  large: again.tokens >= min_tokens and again.tokens >= min_call_tokens * again.calls
when:
  warning: large and again.calls >= min_calls and again.share >= min_share
only_money: true
evidence: again
confidence: medium
message: >-
  {{ again.calls | number }} of {{ calls.count | plural('call') }} repeat a request that was already
  billed, {{ 'at once' if it.gap < 1 else 'about ' + it.gap | duration + ' later' }}. One was sent
  {{ it.attempts }} times.
why: >-
  When a client times out and retries, the provider finishes and bills every attempt. A double
  submission does the same. Sampling on purpose, a retry of a rejected call, and a suite of tests
  that is run again are not counted, nor are a few small calls.
example: |
  One request at 12:00:00, 12:01:00 and 12:02:01, answered and billed all three times.
remedy: {change: send-once, with: {seconds: seconds}}
