version: 1
id: unfilled-placeholder
category: budget
summary: A template's slot reached the model unfilled, or filled with None, undefined or the like.
params: {error_share: 0.5}
let:
  unfilled: slots.unfilled
  it: unfilled.worst
  in_code: source.unformatted
when:
  error: unfilled and unfilled.share >= error_share and it.is_input
  warning: unfilled or in_code
evidence: unfilled or in_code
confidence: {high: unfilled and (it.is_filled_elsewhere or it.is_input), medium: true}
message: >-
  {% if in_code %}A string names a variable in braces and is never formatted, so the model is sent
  the name in place of its value.{% else %}
  In {{ unfilled.calls | plural('call') }}, a slot of the {{ it.part }}
  {% if it.is_syntax %}reached the model unfilled{% else %}holds what a program prints in place of
  a value{% endif %}.{% if it.is_filled_elsewhere %} Other calls of this prompt fill it.{% endif %}
  {% endif %}
why: >-
  The model answers without the context, the question or the name that it was meant to have, and
  the call succeeds. Such a prompt is also short and caches well, so every other figure improves.
  Where most calls of a prompt lack an input such as the context, this is an error, and the score
  is 0. A format to reply in, an example, code, JSON, a user's own words and a tool's result are
  not judged.
example: |
  Context:
  {context}

  You are helping undefined.
fix: >-
  {% if in_code %}Format the string: put an f before it in Python, or backticks around it in
  JavaScript.{% elif it.is_syntax %}Fill the slot: look for a missing f before the string, a misspelt name, or a
  template that is never rendered. If the model is meant to see it, put it in backticks.
  {% else %}Give the slot its text, and leave the line out when there is no value.{% endif %}
