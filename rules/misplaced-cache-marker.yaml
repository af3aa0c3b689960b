version: 1
id: misplaced-cache-marker
category: cache
for: part
summary: Cache markers are there, but where they cannot be read again.
params: {min_saving: 0.05, min_short_tokens: 200, min_short_share: 0.1}
let:
  missed: cache.badly_marked
  short: cache.short_markers
  # A prompt far short of the minimum has little to gain from a cache.
  idle: >-
    short.calls >= 2 and short.share >= 0.6 and short.worst.tokens >= min_short_tokens
    and short.worst.tokens >= min_short_share * cache.minimum
  found: cache.excess_markers or (short if idle else missed)
  fault: found.worst.fault
when:
  error: cache.excess_markers
  warning: idle or (missed and (not saving.known or saving.share >= min_saving))
only_money: true
evidence: found
confidence: {high: found.calls >= 3 or cache.excess_markers, medium: true}
message: >-
  {% if fault == 'excess' %}A request has {{ found.worst.markers }} cache markers; the API rejects
  more than 4.
  {% elif fault == 'order' %}A marker with the longer lifetime follows one with the shorter, which
  the API rejects.
  {% elif fault == 'short' %}The last marker closes only {{ found.worst.tokens | number }} tokens,
  under the {{ cache.minimum | number }} that {{ calls.model }} caches, so nothing is cached.
  {% else %}
  {{ {'changing': 'The marker is on a block that changes',
      'stuck': 'The last marker does not advance with the conversation',
      'early': 'The last marker comes before the end of the fixed text',
      'look-back': "The marker moves more than 20 blocks, out of reach of the last call's entry"
     }[fault] }},
  so up to {{ found.worst.tokens | number }} shared tokens a call are never read.
  {% endif %}
why: >-
  An entry is stored only at a marker, and found only by an identical prefix within 20 blocks of a
  later marker. A marker anywhere else pays for a write and earns no read.
example: |
  system: [{"text": "... 4,000 fixed tokens ..."}]
  messages: [{"content": [{"text": "<the question>", "cache_control": {...}}]}]
fix: >-
  {{ remedy.words }}
  {% if fault == 'short' and not (saving.known and saving.usd > 0) %}To gain from the cache, share a longer prefix,
  or use a model with a lower minimum.{% endif %}
remedy: {change: place-markers}
silences: [unread-cache-writes, low-cache-hit-rate]
