version: 1
id: oversized-memory
category: history
for: part
summary: A memory or a scratchpad keeps growing, or takes much of the input.
params: {max_share: 0.2, min_tokens: 500, max_growth: 2}
let:
  growing: memory.growing(min_tokens, max_growth)
  found: growing or memory.over(min_tokens, max_share)
  it: found.worst
  cap: "[0.9 * min_tokens, [it.tokens / 2, max_share * it.rest] | min] | max | int"
when:
  warning: found
evidence: found
confidence: medium
message: >-
  {% if growing %}Memory grew from about {{ it.first | number }} to {{ it.tokens | number }} tokens
  and never shrank. It is now {{ it.share | percent }} of the input.
  {% else %}Memory takes up to about {{ it.tokens | number }} tokens, {{ it.share | percent }} of the
  input.{% endif %}
why: >-
  Notes that are only ever added to go with every call, whether or not they bear on it, and crowd
  out what does. Memory is known by its tag or heading, such as <memory> or "## Scratchpad".
example: |
  <memory> holds every fact ever saved about the user: 4,000 of a call's 6,000 tokens.
fix: >-
  {{ remedy.words }} Store the rest outside the prompt, and recall only what bears on the request.
remedy: {change: cap-memory, with: {tokens: cap}}
