version: 1
id: missing-cache-marker
category: cache
for: part
summary: Text that calls share has no cache marker, on a model that needs one.
params: {min_saving: 0.05, min_tokens: 512}
let:
  found: cache.unmarked
  large: found and found.tokens >= min_tokens and found.worst.tokens >= cache.minimum
when:
  # Files do not show whether calls come close enough together for a marker to pay.
  warning: large and not source.rendered and (not saving.known or saving.share >= min_saving)
  info: large and (found.calls >= 3 or source.rendered) and saving.usd > 0
only_money: true
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  Up to {{ found.worst.tokens | number }} tokens
  {{ 'of the conversation are resent' if found.worst.in_history else 'are the same from call to call' }}
  with no cache marker, so they are billed in full each time.
why: >-
  Claude caches nothing without a marker, and GPT-5.6 and later cache only whole messages unless
  one says otherwise. A cache read costs a tenth of plain input, or less.
example: |
  system: [{"type": "text", "text": "... 4,000 fixed tokens ..."}]
remedy: {change: place-markers}
silences: [unread-cache-writes, low-cache-hit-rate]
