version: 1
id: long-system
category: budget
summary: The system prompt is over the team's budget.
why: Every call pays for it.
params: {budget: 1000}
let:
  large: zones.over('system', budget)
when:
  error: large and large.worst.excess > 100000
  warning: large.share > 0.5
evidence: large
message: "{{ large.calls | plural('call') }} to {{ calls.model }} went over {{ budget | number }} tokens."
fix: Shorten {{ calls.api.instructions }}.
