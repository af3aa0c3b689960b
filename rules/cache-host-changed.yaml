version: 1
id: cache-host-changed
category: cache
for: part
summary: A router or a proxy moves a conversation between hosts, each with a cache of its own.
params: {min_moves: 2, min_lost_share: 0.1, min_tokens: 1024}
let:
  found: cache.changed_hosts
  large: found and found.tokens >= min_tokens
when:
  warning: >-
    large and found.calls >= min_moves and found.tokens >= min_lost_share * cache.readable_tokens
  info: large
only_money: true
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  {{ found.calls | plural('call') }} went to another host than the call before, such as from
  {{ found.worst.before }} to {{ found.worst.host }}, and paid again for
  {{ found.tokens | number }} tokens.
why: >-
  Each provider, region and deployment has a cache of its own. A router that balances every call
  sends a long conversation to a cold one again and again. A single move, as when a host fails, is
  the price of staying up.
example: |
  call 1  provider: DeepInfra   read 0
  call 2  provider: DeepInfra   read 3,072
  call 3  provider: Novita      read 0
remedy: {change: pin-host}
silences: [unread-cache-writes, low-cache-hit-rate]
