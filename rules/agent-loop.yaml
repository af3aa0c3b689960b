version: 1
id: agent-loop
category: tools
for: part
summary: An agent takes the same steps, with the same results, over and over.
params: {min_steps: 4, long_steps: 10, min_share: 0.05}
let:
  loops: extra_calls.looping(min_steps)
  it: loops.worst
when:
  warning: loops and (it.steps >= long_steps or loops.share >= min_share)
  info: loops
evidence: loops
message: >-
  For {{ it.steps | plural('step') }} in a row the agent only repeated
  {% if it.cycle > 1 %}the same {{ it.cycle }} steps{{ ', among them ' + it.tool if it.tool }},
  {% else %}{{ 'one call of ' + it.tool if it.tool else 'one step' }},{% endif %}
  and got the same results.
why: >-
  Each round resends the whole history and adds nothing to it, and a history full of one step makes
  that step likelier still. A command that is run again after an edit is no loop, nor is polling
  whose result moves on.
example: |
  git status, 14 times in a row, with the same output.
remedy: {change: stop-loops}
silences: [repeated-content]
