version: 1
id: unbounded-history
category: history
for: prompt
summary: A conversation resends all of its history, and nothing ever trims it.
params:
  max_turns: 10
  max_share: 0.6
  min_tokens: 500
  turns_left: 5
  large_tokens: 150000
  keep_turns: 5
  keep_steps: 25
let:
  in_claude_code: calls.producer in ('claude-code', 'claude-trace')
  compacts_itself: in_claude_code or calls.producer == 'codex'
  in_mini_swe: calls.producer == 'mini-swe-agent'  # its "user" may be the shell
  long: not in_mini_swe and history.long(max_turns, max_share, min_tokens)
  filling: not compacts_itself and history.filling(turns_left)
  flat: not (long or filling) and history.flattened(max_turns, max_share, min_tokens)
  found: long or filling or flat or history.large(large_tokens)
  it: found.worst
  usual: keep_steps if it.unit == 'step' or in_mini_swe else keep_turns
  keep: "[usual, [1, (it.overflows or 3 * usual) // 3] | max] | min"
when:
  warning: long or filling or flat
  info: found
evidence: found
confidence: {high: not calls.alone, medium: true}
message: >-
  History is never trimmed{% if it.sessions > 1 %} in {{ it.sessions | plural('session') }}{% endif %}.
  By {{ it.unit }} {{ it.length | number }} the input is {{ it.input | number }} tokens, and each
  {{ it.unit }} adds about {{ it.growth | number }}
  {%- if it.overflows %}: the window is full at about {{ it.unit }} {{ it.overflows | number }}{% endif %}.
details: |
  {% for length, input, cost in it.curve %}
  {{ it.unit }} {{ length | number }}: {{ input | number }} tokens{% if cost %}, {{ cost | usd }} spent so far{% endif %}
  {% endfor %}
  {% if it.starves %}retrieved text is under 20% of the input from {{ it.unit }} {{ it.starves | number }}{% endif %}
  {% if it.costs_more %}the long-context price applies from about {{ it.unit }} {{ it.costs_more | number }}{% endif %}
why: >-
  Every call resends all that came before, so a conversation's cost grows with the square of its
  length. Caching makes those tokens cheaper, but they still take time, count against rate limits
  and fill the window. A very long agent session that still fits its window is reported as advice.
example: |
  Turn 1 sends 400 tokens, turn 15 sends 6,000 and turn 30 sends 12,000.
fix: >-
  {% if in_claude_code %}Run /clear between tasks and /compact within a long one, or lower
  CLAUDE_AUTOCOMPACT_PCT_OVERRIDE so that it compacts sooner.
  {% elif calls.producer == 'codex' %}Run /new between tasks and /compact within a long one, or
  lower model_auto_compact_token_limit in config.toml.
  {% elif in_mini_swe %}mini-swe-agent never trims: lower agent.step_limit,
  or drop old steps in batches in a subclass of the agent.
  {% elif it.stored %}The server holds the history behind previous_response_id, and bills it on
  every call. At {{ 2 * keep }} earlier {{ it.unit }}s, start a new chain: leave the id out, and
  send a summary or the latest {{ keep }} in `input`. Or turn on compaction in context_management.
  {% else %}Trim or summarize {{ 'the transcript in ' if flat }}`{{ calls.api.messages }}` in
  batches: at {{ 2 * keep }} earlier {{ it.unit }}s, cut back to {{ keep }}.
  A window that slides on every call breaks the cache.
  {% endif %}
  {% if compacts_itself or in_mini_swe %}The saving assumes that the latest
  {{ keep }} to {{ 2 * keep }} {{ it.unit }}s are kept, and leaves out the cost of summaries.{% endif %}
risk: >-
  Older turns are forgotten.{% if history.binds_thinking %} This model rejects thinking blocks once
  what precedes them changes, so drop those at each cut.{% endif %}
remedy: {change: history-batch, with: {turns: keep}}
