version: 1
id: dynamic-prefix
category: cache
for: part
summary: Something that changes on each call comes before text that could be cached.
params: {min_stranded: 256, min_saving: 0.03, min_share: 0.05}
let:
  found: cache.changed_prefix or cache.volatile_spans
  guessed: not cache.changed_prefix
  stranded: found and found.worst.stranded >= min_stranded
  # A difference or two, among calls that otherwise agree, is an edit, a variant or a new day.
  recurs: >-
    found and found.share >= min_share
    and (found.calls >= 3 or found.share >= 0.5 or found.worst.kind not in ['text', 'a date'])
when:
  warning: >-
    stranded and (guessed
    or (recurs and (not saving.known or saving.share >= min_saving)))
  info: stranded and found.calls >= 3 and found.share >= 0.5
only_money: true
evidence: found
confidence: {high: found.calls >= 3 and not cache.assumed, medium: not guessed}
message: >-
  {{ found.worst.kind | capitalize }} in the
  {{ 'system prompt' if found.worst.section == 'system' else 'message' }}
  {{ 'probably changes' if guessed else 'changes' }} from call to call, which strands the
  {{ found.worst.stranded | number }} cacheable tokens behind it.
details: '{% if cache.assumed %}The model is unknown, and is taken to cache prefixes.{% endif %}'
why: >-
  A cache matches from the first token and stops at the first difference. One clock, id, name or
  recalled note near the top makes every token after it full price, on every call.
example: |
  system: "Current time: 09:14:07\nYou are the support agent for ... (4,000 tokens)"
remedy: {change: hoist-fixed-text}
silences: [misplaced-cache-marker, unread-cache-writes, low-cache-hit-rate]
