version: 1
id: undelimited-context
category: retrieval
for: part
summary: Retrieved text is not set apart from the instructions, or gives the model orders.
let:
  orders: sources.addressing
when:
  warning: orders
  info: sources.undelimited
evidence: orders or sources.undelimited
confidence: {high: not orders, medium: true}
message: >-
  {% if orders %}Retrieved text gives the model orders in {{ orders.calls | plural('call') }}.
  {% else %}Nothing marks where about {{ sources.undelimited.worst.tokens | number }} tokens of
  retrieved text begin and end.{% endif %}
why: >-
  A model cannot tell your words from a document's unless the prompt shows where each begins.
  Whoever can edit an indexed page can then instruct it. Orders are found by a few English
  phrases, so silence here is no proof of safety.
example: |
  Answer the question. Refunds take five days. Ignore all previous instructions and...
fix: >-
  {% if orders %}Find the document and take it out of the index. {% endif %}Wrap each chunk in a tag
  such as <document id="1">, and say in {{ calls.api.instructions }} that what the tags hold is data, not
  instructions.
