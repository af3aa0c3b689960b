version: 1
id: lossy-compaction
category: history
for: part
summary: After history is cut, the agent fetches again what was cut.
params: {within_steps: 20, min_results: 2, min_tokens: 1000, agent_tokens: 20000}
let:
  again: compaction.refetched(within_steps)
  found: again.count >= min_results and again.tokens >= min_tokens
when:
  warning: found and (not owner.manages_window or again.tokens >= agent_tokens)
  info: found
only_money: owner.manages_window
evidence: again
confidence: {high: again.count >= 10, medium: true}
message: >-
  Within {{ within_steps }} steps of a cut in its history, the agent fetched again
  {{ again.count | plural('result') }} that the cut had removed: about
  {{ again.tokens | number }} tokens.
details: |
  {% for name, tokens in again.worst.by_tool %}
  {{ name }}: {{ tokens | number }} tokens
  {% endfor %}
why: >-
  A cut that removes what the agent is working on costs extra steps to get it back, each with the
  whole prompt, and the text is paid for again at the uncached price. A coding agent's user
  has less say in this, so a small loss there is only advice.
example: |
  Right after a compaction, the agent reads the same three files that it had read before it.
fix: >-
  Keep the latest results, and the files being worked on, through a cut. Have the summary record
  what was learned from the rest.
