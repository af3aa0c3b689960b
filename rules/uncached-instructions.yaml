version: 1
id: uncached-instructions
category: cache
for: part
summary: Long `instructions` go to a model that never caches them.
params: {min_tokens: 1024}
let:
  found: cache.instructions
when:
  warning: found and found.worst.tokens >= min_tokens
only_money: true
evidence: found
message: >-
  {{ calls.model }} puts instructions after the input, so their
  {{ found.worst.tokens | number }} tokens are billed in full on every call.
why: >-
  From GPT-6.2, the Responses API's top-level `instructions` are placed last, where no cache
  reaches them.
example: |
  {"model": "gpt-6.2-sol", "instructions": "... 3,000 tokens ...", "input": "..."}
remedy: {change: move-instructions, with: {hoist: found.worst.hides_prefix}}
silences: [unread-cache-writes, low-cache-hit-rate]
