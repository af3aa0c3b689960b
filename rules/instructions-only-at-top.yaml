version: 1
id: instructions-only-at-top
category: retrieval
for: part
summary: Long documents come after the last instruction, or after the question.
params: {min_tokens: 8000, min_share: 0.33}
let:
  found: sources.after_instructions(min_tokens)
when:
  warning: found and found.share >= min_share
evidence: found
confidence: medium
message: >-
  About {{ found.worst.tokens | number }} tokens of documents follow
  {{ 'the question' if found.worst.question_first else 'the last instruction' }}.
why: >-
  Instructions and questions at the far end of a long context are followed less well than those
  next to the reply.
example: |
  Answer from the sources only, and cite them.
  <documents> 30,000 tokens </documents>
  What is the notice period?
fix: >-
  {% if found.worst.question_first %}Move the question to the end, after the documents, with
  {% else %}After the documents, just before the question, add{% endif %}
  a line or two that repeat the main instructions. It saves no money.
