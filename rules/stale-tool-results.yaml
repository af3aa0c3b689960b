version: 1
id: stale-tool-results
category: tools
for: prompt
summary: Old tool results are most of the input, and clearing them would pay.
params: {max_steps: 20, max_share: 0.5, keep_steps: 10, min_saving: 0.05}
let:
  stale: results.stale(max_steps, max_share)
when:
  warning: stale and saving.share >= min_saving
evidence: stale
message: >-
  Tool results more than {{ max_steps }} steps old are most of the input in
  {{ stale.calls | plural('call') }}: up to {{ stale.worst.tokens | number }} tokens, or
  {{ stale.worst.share | percent }}.
details: |
  {% for name, tokens in stale.worst.by_tool %}
  {{ name }}: {{ tokens | number }} tokens
  {% endfor %}
why: >-
  An agent seldom looks again at a file or an output from long ago, yet pays to resend it at every
  step. Each clearing breaks the cache from that point, so it pays only in batches.
example: |
  At step 80, the outputs of steps 1 to 60 are 70% of the input.
fix: >-
  {% if calls.producer in ('claude-code', 'claude-trace') %}Run /compact when a stage of the work is
  done, and leave wide searches to subagents.
  {% elif calls.producer == 'codex' %}Run /compact when a stage of the work is done, or lower
  model_auto_compact_token_limit in config.toml.
  {% else %}Every {{ keep_steps }} steps, put a short note in place of all but the latest
  {{ keep_steps }} steps' results.
  {% if calls.api.name == 'anthropic' %}The clear_tool_uses_20250919 edit of context_management does
  this for you: give it a large clear_at_least.{% endif %}{% endif %}
  {% if calls.producer in ('claude-code', 'claude-trace', 'codex') %}The saving assumes that results
  are cleared every {{ keep_steps }} steps.{% endif %}
remedy: {change: clear-results, with: {keep: keep_steps}}
