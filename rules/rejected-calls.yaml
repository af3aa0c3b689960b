version: 1
id: rejected-calls
category: budget
for: part
summary: A real share of the calls fail.
params: {min_calls: 3, min_lost_share: 0.05, broken_share: 0.25, min_retried_share: 0.2}
let:
  found: service.rejected
  lost: service.lost
  causes: service.causes
  # context-overflow tells of these, with their sizes.
  is_news: found.calls > causes.get('too long', 0) + causes.get('output limit', 0)
  losing: is_news and lost.calls >= min_calls
when:
  error: losing and lost.share >= broken_share
  warning: >-
    (losing and lost.share >= min_lost_share)
    or (is_news and found.calls >= min_calls and found.share >= min_retried_share)
evidence: found
message: >-
  {{ found.calls | number }} of {{ calls.count | plural('call') }} were rejected
  {%- if not lost %}, and answered on a retry
  {%- elif lost.calls < found.calls %}, {{ lost.calls | number }} of them for good{% endif %}:
  {% for cause, count in causes.items() %}{{ cause }} ({{ count | number }})
  {{- '.' if loop.last else ',' }} {% endfor %}
why: >-
  A rejected call costs nothing, so no bill shows it, but a user got no answer or waited for a
  retry. A request that is at fault fails again however often it is sent, so those come first. A
  rare failure whose retry went through is normal.
example: |
  60 calls: 5 x 400 invalid_request_error, 13 x 429 rate_limit_exceeded, none sent again
fix: >-
  {% set advice = {
    'too long': 'Count the input before sending, and keep it within the window.',
    'output limit': 'Lower ' ~ calls.api.limit ~ " to the model's maximum.",
    'unpaired tool message': 'Keep each tool call in ' ~ calls.api.messages ~ ' with its result.',
    'content filter': 'See which text trips the content filter, and tell the user when it does.',
    'invalid request': 'Read the error on the lines shown and mend the request: no retry can pass.',
    'quota': 'Add credit or raise the quota.',
    'rate limit': 'Pace the calls, and retry a 429 after the wait that it names.',
    'access': 'Check the key, and that it may use ' ~ calls.model ~ '.',
    'server': 'Retry timeouts and server errors with a growing wait, or fall back to another host.',
    'unknown': 'Read the error on the lines shown.'} %}
  {% for cause in (causes | list)[:3] %}{{ advice[cause] }} {% endfor %}
