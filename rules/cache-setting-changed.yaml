version: 1
id: cache-setting-changed
category: cache
for: part
summary: The model, or an option that is part of the cache's key, changes within a conversation.
params: {min_lost_share: 0.05, min_tokens: 1024}
let:
  found: cache.changed_settings
  large: found and found.tokens >= min_tokens
  setting: found.worst.setting
when:
  warning: large and found.tokens >= min_lost_share * cache.readable_tokens
  info: large
only_money: true
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  {{ setting }} differs from the call before, which loses up to
  {{ found.worst.tokens | number }} cached tokens.
why: >-
  The model, tool choice, thinking, effort, output format and cache key are all part of what a
  cache entry is stored under. Changing one starts a cold cache.
example: |
  call 1  tool_choice: auto
  call 2  tool_choice: any
fix: >-
  {% if setting == 'model' %}Keep a conversation on one model, and hand side jobs to another
  model with a short prompt of their own. {{ remedy.words if remedy.edits }}
  {% elif remedy.edits %}{{ remedy.words }}
  {% else %}Set {{ setting }} once for the whole conversation.{% endif %}
remedy: {change: pin-settings, with: {key: "setting == 'prompt_cache_key'"}}
silences: [unread-cache-writes, low-cache-hit-rate]
