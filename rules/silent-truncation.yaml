version: 1
id: silent-truncation
category: budget
for: part
summary: The server cut long prompts and answered as usual.
let:
  found: service.truncated
  worst: found.worst
when:
  error: found
evidence: found
confidence: {high: found.calls >= 3, medium: true}
message: >-
  {{ found.calls | plural('call was', 'calls were') }} billed for {{ worst.ceiling | number }}
  tokens at most, though up to about {{ worst.sent | number }} were sent. {{ worst.model }} never
  saw the rest.
why: >-
  Some servers fit a long prompt to their window by dropping part of it, often the instructions or
  the documents, and report no error. Only the billed count shows it: it stops at one size while
  the prompt grows. A tokenizer that differs by a steady ratio is no such ceiling.
example: |
  sent  3,300   billed 3,310
  sent  7,800   billed 2,050
  sent 14,000   billed 2,050
fix: >-
  {% set needed = worst.sent | number %}
  {% if worst.settable %}Raise the window to {{ needed }} tokens and room for the reply: set
  OLLAMA_CONTEXT_LENGTH on the server, or options.num_ctx on /api/chat.
  {% else %}Raise the server's context length to {{ needed }} tokens and room for the reply, or turn
  off its truncation so that a long prompt is an error.{% endif %}
  Otherwise count the input before sending, and choose yourself what to drop.
silences: [window-pressure, wrong-tokenizer, char-count-estimate, low-cache-hit-rate]
