version: 1
id: low-cache-hit-rate
category: cache
for: part
summary: Logged cache reads are far below what could be read, and no other rule says why.
params: {min_read_share: 0.5, min_calls: 4, flat_calls: 5, min_lost_tokens: 5000}
let:
  low: cache.low_reads(min_read_share)
  flat: cache.flat_reads(flat_calls)
  is_flat: flat.calls >= min_calls and flat.share >= 0.4
  found: flat if is_flat else low
when:
  warning: is_flat or (low.calls >= min_calls and low.share > 0.5 and low.tokens >= min_lost_tokens)
only_money: true
evidence: found
confidence: {medium: found.calls >= 8}
message: >-
  {% if is_flat %}Cache reads stay at {{ found.worst.read | number }} tokens while the input grows
  to {{ calls.input_tokens | number }}.
  {% else %}{{ found.calls | plural('call') }} read under {{ min_read_share | percent }} of what
  an earlier call had sent.{% endif %}
  About {{ found.tokens | number }} tokens missed the cache.
why: >-
  Reads that stop at one size, or fall far short of the shared prefix, mean that something changes
  at that point of the prompt, or between the application and the provider.
example: |
  input 12,000 / read 3,072; input 14,500 / read 3,072; input 17,200 / read 3,072
fix: >-
  Look {% if found.worst.read %}about {{ found.worst.read | number }} tokens into the
  prompt{% else %}at the start of the prompt{% endif %} for a clock, an id or reordered tools, as
  the provider receives it: `ctxaudit record` captures that.
  {% if cache.routes_by_key %}A steady prompt_cache_key helps calls reach the same machine.
  {% elif cache.needs_markers %}Check that cache markers survive any gateway.{% endif %}
