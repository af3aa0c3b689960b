version: 1
id: repeated-side-call
category: history
for: part
summary: A conversation's title, summary or profile is made again after every turn.
params: {turns: 5, min_cost_share: 0.03}
let:
  again: extra_calls.side
  it: again.worst
when:
  warning: again and (it.cost_share is none or it.cost_share >= min_cost_share)
  info: again
only_money: true
evidence: again
confidence: medium
message: >-
  {{ again.calls | plural('call') }} to {{ calls.model }} read a conversation again after one of its
  turns, to write {{ 'a title or another short label' if it.titles else 'a summary or the like' }}
  once more.
  {% if it.cost_share %}Such calls are {{ it.cost_share | percent }} of the bill.{% endif %}
why: >-
  Such a call reads the conversation from its start, so its cost grows with the square of the turns,
  and most of what it writes is thrown away. Guards, rewritten queries and suggested questions are
  not counted, since each turn needs its own.
example: |
  "Give this chat a title" and the whole transcript, after each of 8 turns.
remedy: {change: thin-side-calls, with: {turns: none if it.titles else turns}}
