version: 1
id: garbled-history
category: history
for: part
summary: The history is sent backwards, with each message twice, or without the user's request.
params: {min_calls: 3, min_share: 0.1, doubled_share: 0.3}
let:
  wrong: history.garbled('no request') or history.garbled('reversed')
  doubled: history.garbled('doubled')
  found: wrong or doubled
  it: found.worst
  habit: doubled.calls >= min_calls and doubled.share >= doubled_share
when:
  error: wrong and wrong.calls >= min_calls and wrong.share >= min_share and not owner.agent
  warning: (wrong or habit) and not owner.agent
  info: wrong or habit
evidence: found
message: >-
  In {{ found.calls | plural('call') }},
  {% if it.fault == 'reversed' %}the history runs backwards: a later answer stands before an earlier one.
  {% elif it.fault == 'no request' %}trimming has dropped the user's request, and the model sees only
  its own steps.
  {% else %}a message of the {{ 'model' if it.role == 'assistant' else it.role }} is in the history
  twice in a row.{% endif %}
why: >-
  The provider accepts such a request, so nothing fails. But the model takes the oldest exchange for
  the latest, works on with no task, or learns to say everything twice. A message that a user sends
  again now and then is left alone, and so is a request that a summary replaces.
example: |
  "messages": [system, answer 3, question 3, answer 2, question 2, answer 1, question 1, question 4]
fix: >-
  {% if owner.agent %}Tell the makers of {{ owner.agent }}: it builds the history.
  {% elif it.fault == 'reversed' %}Send the oldest message first. If you fetch the latest in
  descending order, reverse them before you build the request.
  {% elif it.fault == 'no request' %}Keep the user's latest message through every cut, and drop the
  oldest steps that follow it.
  {% else %}Add each message to the history in one place only. Look for code that stores it and also
  appends it to the request, or stores a remark both alone and with its tool call.{% endif %}
