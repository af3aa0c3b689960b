version: 1
id: no-output-reservation
category: budget
for: part
summary: No output limit is set, and the input leaves too little room for the reply.
params: {min_reply_tokens: 1024, margin: 0.05, ample_share: 0.85}
let:
  coded: source.full_window(min_reply_tokens)
  tight: window.unreserved(min_reply_tokens, margin)
  cut: window.unreserved(min_reply_tokens, margin, cut=true) if tight else tight
  found: coded or cut or tight or window.unlimited(ample_share)
when:
  error: cut
  warning: coded or tight
  info: found
evidence: coded or tight or found
confidence: {high: not coded and (not tight or not found.worst.estimated), medium: true}
message: >-
  {% if coded %}The code lets the input grow to {{ coded.worst.cap | number }} tokens, which leaves
  {{ coded.worst.room | number }} of the {{ coded.worst.window | number }}-token window for the reply.
  {% elif tight %}No output limit is set, and
  {{ 'about ' if found.worst.estimated }}{{ found.worst.input | number }} tokens of input leave
  {{ found.worst.room | number }} of the {{ found.worst.window | number }}-token window for the reply.
  {% if cut %}{{ cut.count | plural('reply was', 'replies were') }} cut off.{% endif %}
  {% else %}No output limit is set. There is room for the reply now, but nothing keeps it free.
  {% endif %}
why: >-
  The input and the reply share one window. When nothing is set aside for the reply, a growing
  prompt takes its room, and the answer stops in mid-sentence with no error.
example: |
  window     8,192
  input      7,900   no output limit
  reply        292   finish_reason: length
fix: >-
  {% if coded %}Take the reply's tokens off the window before you fit the input to it.
  {% elif tight %}Reserve {{ tight.worst.need | number }} tokens for the reply first. Up to
  {{ tight.worst.excess | number }} tokens of input must go; the largest zone is
  {{ tight.worst.largest }}.{% endif %}
  {{ remedy.words }}
remedy: {change: reserve-output, with: {min_tokens: min_reply_tokens, margin: margin}}
silences: [truncated-reply, window-pressure]
