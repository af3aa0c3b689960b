version: 1
id: cache-expired
category: cache
for: part
summary: The cache's lifetime does not suit the gaps between calls.
params: {min_saving: 0.05, min_calls: 5}
let:
  late: cache.expired
  found: late or cache.long_writes
  head_only: late.count > 0 and late.worst.head_only and cache.needs_markers and not owner.agent
  pays: found and (late or calls.count >= min_calls) and saving.share >= min_saving
when:
  warning: pays and (late or found.worst.asked)
  info: pays
only_money: true
evidence: found
confidence: {high: late.calls >= 3, medium: late or cache.seconds >= 3600}
message: >-
  {% if late %}{{ late.calls | plural('call') }} came after the cache had expired, by a gap such as
  {{ late.worst.gap | duration }}, and paid again for {{ late.tokens | number }} tokens.
  {% else %}{{ found.tokens | number }} tokens were written at the price of the longer lifetime,
  which these {{ cache.seconds | duration }} of calls did not need.{% endif %}
why: >-
  An entry lasts a few minutes from its last use. The longer lifetime costs more to write, so it
  pays only when gaps often fall between the two.
example: |
  09:00 writes 30,000 tokens; 09:08 writes them again; 09:16 writes them again.
fix: >-
  {{ remedy.words }} {{ 'Keep it if real traffic has longer gaps than this log.' if not late }}
remedy: {change: set-lifetime, with: {long: late.count > 0, messages: not head_only}}
silences: [unread-cache-writes, low-cache-hit-rate]
