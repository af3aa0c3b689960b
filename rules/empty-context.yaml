version: 1
id: empty-context
category: retrieval
for: part
summary: The prompt has a place for retrieved text, and no text reaches it.
params: {min_calls: 5, min_share: 0.9, advice_share: 0.5, unfilled_share: 0.1, min_run: 50}
let:
  found: retrieval.empty
  holds: found.worst.holds
  usual: >-
    found.calls >= min_calls and found.share >= min_share if holds == 'nothing'
    else found.share >= unfilled_share
when:
  warning: found and (usual or retrieval.empty_run >= min_run)
  info: found and found.share >= advice_share
evidence: found
confidence: {high: holds != 'nothing', medium: true}
message: >-
  In {{ found.calls | number }} of {{ calls.count | plural('call') }}, the place for retrieved text
  holds {{ holds }}.
  {% if not usual and retrieval.empty_run >= min_run %}So it does for each of the latest
  {{ retrieval.empty_run | number }} questions.{% endif %}
why: >-
  The call succeeds, and the model answers from memory or makes an answer up. A search that finds
  nothing now and then is left alone, unless it has found nothing for the latest 50 questions. The
  place is known by English labels, such as `<context>` or `Context:`.
example: |
  <context>

  </context>
  Question: When is the refund paid?
fix: >-
  {% if holds == 'nothing' %}Check that the index has documents, that its filter and threshold let
  some through, and that the template is given them. Where a search finds nothing, say so in the prompt.
  {% elif holds == 'a placeholder' %}Fill in the template before you send it, and check that the
  variable has the placeholder's name.
  {% else %}Put each passage's text into the template, not the object that holds it, and await the
  search first.{% endif %}
