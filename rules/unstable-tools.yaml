version: 1
id: unstable-tools
category: cache
for: part
summary: The tool list differs between calls, in order, key order or membership.
params: {min_lost_share: 0.05, min_tokens: 1024}
let:
  found: cache.changed_tools
  large: found and found.worst.tokens >= min_tokens
  change: found.worst.change
  differs: change in ['set', 'definition']
when:
  warning: >-
    large and found.tokens >= min_lost_share * cache.readable_tokens
    and (not saving.known or saving.usd > 0)
  info: large and found.calls >= 3
only_money: true
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  {{ {'order': 'The same tools arrive in another order',
      'key order': 'The same tools arrive with their JSON keys in another order',
      'set': 'Tools are added or removed within a conversation',
      'definition': "A tool's definition changes between calls"}[change] }},
  which loses up to {{ found.worst.tokens | number }} cached tokens a call.
why: >-
  Tools come first in the prompt, so any difference in them, even of key order, loses the whole
  cache: the tools, the system prompt and the history.
example: |
  call 1  tools: [search, read_file, run_tests]
  call 2  tools: [run_tests, search, read_file]
fix: >-
  {{ remedy.words }}
  {{ 'What changes in a description can go in the last message.' if change == 'definition' }}
remedy: {change: stabilize-tools, with: {unify: differs, hoist: found.worst.hides_prefix}}
silences: [dynamic-prefix, misplaced-cache-marker, unread-cache-writes, low-cache-hit-rate]
