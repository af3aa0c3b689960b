version: 1
id: impossible-usage
category: budget
for: part
summary: Logged usage contradicts itself or the text that was sent.
let:
  found: service.doubted
  worst: found.worst
when:
  warning: found
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  {{ found.calls | plural('call logs', 'calls log') }}
  {% if worst.fault == 'output short' %}far less output than the reply holds, such as
  {{ worst.logged_output | plural('token') }}.
  {% elif worst.fault == 'cache doubled' %}more cached tokens than input, such as
  {{ worst.logged_cache | number }} for a text of about {{ worst.counted | number }}.
  {% elif worst.fault == 'cache left out' %}an input without its cached tokens, such as
  {{ worst.logged | number }} beside {{ worst.logged_cache | number }} cached.
  {% else %}{{ {'cache added': 'the cached tokens twice, as input and beside it',
      'multiplied': 'a multiple of the input',
      'running total': "the conversation's running total as one call's input"}[worst.fault] }},
  such as {{ worst.logged | number }} for a text of about {{ worst.counted | number }}.
  {% endif %}
  This report believes
  {% if worst.fault == 'output short' %}its own count of {{ worst.believed_output | number }}
  {%- else %}{{ worst.believed | number }} tokens of input{% if worst.believed_cache %},
  {{ worst.believed_cache | number }} of them cached{% endif %}{% endif %}, and bills that.
why: >-
  Budgets, trimming and cost dashboards all go by logged usage. Clients get it wrong by adding up a
  stream's events, which each hold the total so far, or by mixing two conventions: Anthropic and
  Bedrock leave cached tokens out of the input, and the others count them in.
example: |
  text about 5,100   input_tokens 5,080   cache_read 10,000
fix: >-
  {% if worst.fault in ['cache doubled', 'multiplied'] %}Keep the last usage that a stream reports,
  and do not add up its events. If a library does the adding, upgrade it.
  {% elif worst.fault == 'output short' %}Log the usage of a stream's last event, not its first.
  {% elif worst.fault == 'running total' %}Log each reply's own usage, not the session's counter.
  {% elif worst.fault == 'cache added' %}Under Anthropic's or Bedrock's field names, log the input
  without its cached tokens.
  {% else %}Where usage is translated, add the cache reads and writes to the input.{% endif %}
  Until then, correct whatever else reads this log.
