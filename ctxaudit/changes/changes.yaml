# Every change, in the order in which they combine: content first, then its order, then the cache.
#
# function  Is given one prompt's calls, an Editor and the change's arguments. It returns the calls
#           in order, the very same object for one that it leaves alone; one that it adds has the
#           number -1. Its signature declares the arguments, and its docstring opens with a summary.
# words     How to make this very change by hand. A finding's fix is made of them.
# risk      What it could cost in quality. Where this is empty, a default `fix` makes the change.
# writable  False if `fix` cannot write it into the requests.
# free      It leaves the bill as it is, so there is no saving to replay.
# may_need  A lossy change, of the same arguments, that clears its way.
#
# `words` and `risk` are templates. They see the arguments; `api`, the terms of the user's API;
# the `window`, and whether the calls are a `subagent`'s;
# `did.NAME`, the values that the function gave to `editor.note(NAME, VALUE)`; and the words of
# another change that it makes on its way, as in {{ place_markers }}.

# Where the calls go, which the other changes count and fit by
switch-model:
  function: model:switch
  words: Send the calls to {{ model }}. {{ place_markers if did.markers }}
  risk: Answers may differ.
  writable: false
use-batch:
  function: model:use_batch
  words: Send the calls through the provider's batch API.
  risk: Answers may take a day.
  writable: false
set-window:
  function: model:set_window
  words: Serve the model with a window of {{ tokens | number }} tokens.
  writable: false

# Retrieval
retrieve-from-corpus:
  function: retrieval.corpus:retrieve
  words: Index the documents, and send only the best {{ tokens | number }} tokens, after each question.
  risk: A search can miss, and questions about the whole corpus get worse answers.
  writable: false
drop-duplicate-chunks:
  function: retrieval.chunks:drop_duplicates
  words: >-
    Before formatting, drop each chunk that the prompt already holds
    {{ 'in the same words or nearly' if near else 'word for word' }}.
  risk: "{{ 'A near copy may differ in a detail that matters.' if near }}"
drop-old-passages:
  function: retrieval.chunks:drop_old
  words: >-
    Store each question in `{{ api.messages }}` without its passages, and send only those that were
    retrieved for the latest.
  risk: A follow-up can no longer draw on an earlier question's passages.
top-chunks:
  function: retrieval.chunks:top
  words: Send only the best {{ count | plural('chunk') }} of each retrieval.
  risk: A dropped chunk may hold the answer.
reorder-chunks:
  function: retrieval.chunks:reorder
  words: >-
    Just before formatting, sort by score, then put the best first, the second best last and the
    weakest in the middle: ranked[::2] + ranked[1::2][::-1].
  free: true
trim-metadata:
  function: retrieval.wording:trim_metadata
  words: >-
    Give each chunk only a short label, such as [Source 3]. Keep its other fields in your own code,
    and look them up by label when you show a citation.
  risk: Titles, dates and links are no longer seen.
extract-sentences:
  function: retrieval.wording:extract_sentences
  words: Of each chunk, send only the sentences that share a key term with the question.
  risk: A dropped sentence may be needed.
compact-chunks:
  function: retrieval.wording:compact
  words: >-
    Have {{ model or "the vendor's small model" }} shorten each chunk first ({{ method }}),
    {{ '%g' | format(did.ratio[0]) }} tokens to 1.
  risk: Details are lost or altered.
  writable: false

# Calls that need not be made
send-once:
  function: extra_calls:send_once
  words: >-
    Do not send a request again within {{ seconds | number }} seconds. Give the client a timeout longer than the slowest reply, or stream the
    reply; retry only what was rejected; and have a second submission wait for the first.
  risk: A repeat may be meant, as when the first answer was of no use.
  writable: false
thin-side-calls:
  function: extra_calls:thin_side_calls
  words: >-
    {% if not turns %}Make this call once for each conversation, after its first turn, and store
    the answer.
    {% else %}Make this call only every {{ turns | plural('turn') }}, and when the conversation ends.{% endif %}
  risk: What the call writes lags behind the conversation.
  writable: false
stop-loops:
  function: extra_calls:stop_loops
  words: >-
    Compare each step with the last few. When one has twice given the same result, do not run it
    again: tell the model so, or stop. To wait for something, wait inside the tool.
  risk: A step that is repeated in order to wait would be stopped too.
  writable: false

# History and tool results
drop-orphans:
  function: tools.pairing:drop_orphans
  words: >-
    Before sending, leave out of `{{ api.messages }}`
    {% if did.results or not did.calls %}each tool result whose call is not there{% endif %}
    {{- ', and ' if did.results and did.calls }}
    {%- if did.calls %}each tool call that has no result{% endif %}.
  risk: The model no longer sees that part of the step.
  free: true
encode-plainly:
  function: history.encoding:encode_plainly
  words: >-
    {% set wastes = did.wastes | join or 'escapes twice indented' %}
    {% if 'escapes' in wastes %}Write characters as they are, not as escapes: in Python,
    json.dumps(..., ensure_ascii=False).{% endif %}
    {% if 'entities' in wastes %}Decode HTML entities before sending the text.{% endif %}
    {% if 'twice' in wastes %}Encode JSON once: pass on a string that is JSON already, or parse it
    before you nest it.{% endif %}
    {% if 'indented' in wastes %}Write JSON with no indentation and no spaces: in Python,
    separators=(",", ":").{% endif %}
  risk: A model that must quote the text exactly, as to edit a file, no longer sees it as it is.
strip-reasoning:
  function: history.reasoning:strip_reasoning
  words: >-
    When a turn ends, store only the answer in `{{ api.messages }}`: take out the reasoning and its
    tags, or have the host return it in a field of its own.
  risk: The model no longer sees how it reached its earlier answers.
strip-binary:
  function: history.content:strip_binary
  words: Store the data outside `{{ api.messages }}`, and send a short reference in its place.
  risk: The data is gone, unless it is sent again as a file.
delegate-results:
  function: tools.results:delegate
  words: >-
    Have {{ model or 'a sub-agent' }} read each tool result of over {{ tokens | number }} tokens, and
    return a report {{ '%g' | format(ratio) }} times shorter, and no longer than that.
  risk: Reports leave details out.
  writable: false
cap-results:
  function: tools.results:cap
  words: >-
    Cap results at {{ tokens | number }} tokens before they enter `{{ api.messages }}`: keep the
    start and the end, and let the model page through or search the rest.
  risk: The model no longer sees the middle of long results.
clear-results:
  function: tools.results:clear
  words: >-
    Every {{ keep | plural('step') }}, put a short note in place of each
    {{ 'result' if images is none else 'image' }} that is more than
    {{ (keep if images is none else images) | plural('step') }} old. Change nothing in between, so that the cache holds.
    {% if api.name == 'anthropic' and images is none %}The clear_tool_uses_20250919 edit of context_management can do
    this: give it a large clear_at_least.{% endif %}
  risk: The agent may have to fetch an old result again.
cap-memory:
  function: history.content:cap_memory
  words: Keep the memory to {{ tokens | number }} tokens, by merging or expiring entries.
  risk: Part of the memory is forgotten.
history-selective:
  function: history.trimming:selective
  words: >-
    Keep the latest {{ turns | plural(did.unit | first or 'turn') }} of `{{ api.messages }}`, without
    filler. Of older turns, keep only the user's corrections and preferences.
  risk: Older answers and questions are forgotten.
history-summary:
  function: history.trimming:summary
  words: >-
    {{ history_batch }} Have {{ model or 'the model' }} fold what is cut into a running summary
    {% if summary_tokens %}of {{ summary_tokens | number }} tokens.
    {% else %}that is {{ '%g' | format(ratio) }} times shorter.{% endif %}
  risk: Summaries leave details out.
  writable: false
compact-at:
  function: history.agents:compact_at
  words: >-
    When the input passes {{ tokens | number }} tokens, have the model sum up all but the latest step
    in {{ summary_tokens | number }} tokens, and go on from that summary.
  risk: Summaries leave details out.
  writable: false
history-batch:
  function: history.trimming:batch
  words: >-
    {% set most = (2 * turns) | plural('earlier ' + (did.unit | first or 'turn')) %}
    {% if did.chained %}The server holds the history behind previous_response_id, and bills it on
    every call. At {{ most }}, start a new chain: leave the id out, and send the latest {{ turns }}
    in `{{ api.messages }}`.
    {% else %}Trim `{{ api.messages }}` in batches: at {{ most }}, cut back to {{ turns }}.{% endif %}
  risk: Older turns are forgotten.
history-window:
  function: history.trimming:window
  words: >-
    On every call, keep only the latest {{ turns | plural(did.unit | first or 'turn') }} of
    `{{ api.messages }}`.
  risk: Older turns are forgotten.
drop-repeats:
  function: history.content:drop_repeats
  words: >-
    {% if did.result %}When a result equals one that is still in the history, return a line that
    says so.{% endif %}
    {% if did.data %}Return a result in one form: its text or its JSON. With MCP, pass on `content`
    or `structuredContent`, and not both.{% endif %}
    {% if did.tools %}Describe each tool in `{{ api.tools }}` only, and not in {{ api.system_prompt }}
    too.{% endif %}
    {% if did.history %}Add each turn to the history once. Where the server holds it, as behind
    previous_response_id, send only the new messages.{% endif %}
    {% if did.text or not (did.result or did.data or did.tools or did.history) %}Send each text once,
    and keep its first copy. Refer to that in place of a later one.{% endif %}
  risk: >-
    {% if did.reshaped %}The copy that goes may tell the model something by its place, its field
    names or its line numbers.{% endif %}

# Tools and limits
shrink-start:
  function: history.agents:shrink_start
  words: Take {{ tokens | number }} tokens out of the system prompt and the tools.
  risk: The agent no longer has the tools or the instructions that go.
  writable: false
drop-unused-tools:
  function: tools.definitions:drop_unused
  words: >-
    Take {{ did.dropped | length | plural('unused tool') if did.dropped else 'the tools that this
    prompt does not need' }} out of `{{ api.tools }}`.
  risk: The model cannot call a dropped tool.
defer-tools:
  function: tools.definitions:defer
  words: >-
    {% if did.deferred %}Mark {{ did.deferred | length | plural('unused tool') }} {{ api.defer }}.
    {% else %}{{ drop_unused_tools }}{% endif %}
  risk: A rare request may need one of these tools, and miss it.
retrieval-floor:
  function: budget.division:floor
  words: >-
    {{ drop_old_passages if forget }} {% if did.trimmed or not forget %}
    Set aside {{ tokens | number }} tokens for retrieval first. When the rest does not fit
    {%- if share %}, or retrieval falls under {{ share | percent }} of the input{% endif %}, drop the
    oldest turns of `{{ api.messages }}`: those that must go and half of the others, so that the
    cache holds for a while.{% endif %}
  risk: "{{ 'Older turns are forgotten.' if did.trimmed or not forget else 'Earlier passages are forgotten.' }}"
fit-chunks:
  function: budget.division:fit
  words: Drop the weakest chunks until the input, the reply and a 5% margin fit the window.
  risk: A dropped chunk may hold the answer.
make-room:
  function: budget.division:make_room
  words: >-
    Drop the oldest turns of `{{ api.messages }}`, then the weakest chunks, until the reply has
    {{ min_tokens | number }} tokens or more and {{ margin | percent }} of the window is spare.
  risk: Older turns, or weak chunks, are lost.
reserve-output:
  function: budget.limits:reserve_output
  words: >-
    Work out {{ api.limit }} for each call, so that it, the input and a margin of
    {{ margin | percent }} fit the window.
    {% if did.limit | length == 1 %}Here, set it to {{ did.limit[0] | number }}.
    {% elif did.limit %}Here, that is {{ did.limit | min | number }} to {{ did.limit | max | number }}.
    {% else %}Keep it at {{ min_tokens | number }} or more.{% endif %}
  free: true
  may_need: make-room

# Model and price
stay-under-price-step:
  function: budget.limits:stay_under_price_step
  words: >-
    When the input would pass {{ (did.step | min | number) + ' tokens' if did.step else 'the price step' }},
    drop the oldest turns of `{{ api.messages }}` in one cut, down to {{ keep | percent }} of that.
  risk: Older history is forgotten.
cheaper-summaries:
  function: model:cheapen_summaries
  words: Send these calls to {{ did.model | join(' or ') or "the vendor's small model" }}.
  risk: Summaries may be worse.
  writable: false

# Cache
pin-settings:
  function: cache.steady:pin_settings
  words: >-
    {% if did.merged_keys %}Use one prompt_cache_key for all calls that share this prompt, not a
    new one for each.
    {% elif key %}Keep the prompt_cache_key of a conversation's first call until it ends.
    {% else %}Keep {{ did.setting | join(' and ') or 'each setting' }} at its most usual value for the
    whole conversation.{% endif %}
  risk: >-
    {% if did.merged_keys %}Calls that keys now keep apart share a cache. If a key stands for a
    tenant, keep one for each.
    {% elif not key %}Some calls no longer get the {{ did.setting | join(' and ') or 'settings' }}
    that they ask for.{% endif %}
pin-host:
  function: cache.steady:pin_host
  words: >-
    Send every call of a conversation to the host that answered its first.
    {% if did.routed %}On OpenRouter, put the `provider` of that reply in `provider.order`.
    {% else %}Have the proxy choose a deployment by the conversation's id, not for each call.{% endif %}
  risk: Load is spread less evenly, and a conversation stays on a host that has become slow.
  writable: false
move-instructions:
  function: cache.steady:move_instructions
  words: >-
    Send `instructions` as the first item of `input`: {"role": "developer", "content": ...}. With
    previous_response_id, send them in the first call only. {{ hoist_fixed_text if did.moved }}
  risk: >-
    {% if hoist and did.demoted %}Instructions move from the system prompt to the
    user's turn, where they carry less weight.{% endif %}
stabilize-tools:
  function: cache.steady:stabilize_tools
  words: >-
    {% if unify %}Send every call of a conversation all the tools that any of them has, each in one
    wording{{ ', and narrow the list with tool_choice.allowed_tools' if 'openai' in api.name }}.{% endif %}
    Sort `{{ api.tools }}` by name, and serialise each schema with sorted keys, after any gateway
    that may reorder them.
    {{ hoist_fixed_text if did.moved else place_markers if did.remarked }}
  risk: >-
    {% if unify %}The model is offered tools, or versions of them, that some calls now leave out.
    {% endif %}{% if hoist and did.demoted %}Instructions move from the system prompt to the user's
    turn, where they carry less weight.{% endif %}
pin-context:
  function: cache.moving:pin_context
  words: >-
    Send fixed text of {{ tokens | number }} tokens or more at the end of {{ api.system_prompt }}, and
    leave it there for the whole conversation. Keep only the question in the newest message.
    {{ place_markers if did.remarked }}
  risk: The text is further from the question, and has the weight of a system prompt.
append-only:
  function: cache.history:append_only
  words: >-
    Only append to `{{ api.messages }}`: store each message, and each tool's arguments and result,
    exactly as sent.
    {% if did.cut %}Let it grow for at least 5 calls, and until it is half as long again as you
    keep it now. Then make the same cuts in one step.{% endif %}
    {{ place_markers if did.remarked }}
  risk: >-
    {% if did.withheld %}Text that is now written into older history, such as a summary or an edit,
    reaches the model only at the next cut.{% endif %}
set-lifetime:
  function: cache.lifetimes:set_lifetime
  words: >-
    {% set option = api.long_lifetime or 'the longer lifetime' %}
    {{ 'Add ' + option + ' to' if long else 'Take ' + option + ' out of' }}
    {% if not did.on_markers %}every request.
    {% elif messages %}every cache marker.
    {% else %}the markers on {{ api.system_prompt }} and the tools, and leave
    those in `{{ api.messages }}` as they are.{% endif %}
place-markers:
  function: cache.markers:place_markers
  words: >-
    {% set marker, lifetime = api.marker or 'a cache marker', api.long_lifetime or 'the longer lifetime' %}
    {% set system = 'that message' if did.as_message or did.in_message else api.system_prompt %}
    {% set places = {
      'tools': 'the last tool',
      'fixed': 'the last block of fixed text in ' + system,
      'variant': 'the last block of ' + system + ' that some calls share',
      'previous': 'the block where the previous call ended',
      'shared': 'the last block of `' + api.messages + '` that other calls send too',
      'last': 'the last ' + ('stored ' if 'after' in did.moved else '') + 'block of `' + api.messages + '`',
      'request': 'the request itself'} %}
    {% set at, long = places | select('in', did.markers) | list, places | select('in', did.long) | list %}
    {% if did.explicit %}Set prompt_cache_options.mode to "explicit".{% endif %}
    {% if did.automatic %}Remove the top-level cache_control.{% endif %}
    {% if did.as_message %}Send `instructions` as a first developer message.{% endif %}
    {% for place in at %}{{ 'Put ' + marker if loop.first else 'and' if loop.last and not did.unmarked }} on {{ places[place] }}
    {%- if place in long and long != at %} (with {{ lifetime }}){% endif %}
    {%- if loop.last %}{{ ', with ' + lifetime if long == at }}{{ ', and on nothing else' if did.unmarked }}.
    {% else %}, {% endif %}
    {% else %}{{ 'Remove every cache marker: no call reads what they write.' if did.unmarked }}{% endfor %}
    {% if did.split and at %}Start a new block where the shared text ends.{% endif %}
hoist-fixed-text:
  function: cache.hoist:hoist_fixed_text
  words: >-
    {% set names = {'a clock': 'the clock', 'a date': 'the date', 'an id': 'the id', 'text': 'the changing text'} %}
    {% set it %}{% for kind in did.filling %}{{ ' and ' if not loop.first }}{{ names.get(kind, 'the ' + kind) }}{% endfor %}{% endset %}
    {% set own = ', in a block of its own' if did.markers else '' %}
    {% if 'order' in did.moved %}Build {{ api.system_prompt }} in the same order every time.{% endif %}
    {% if 'after' in did.moved %}Take {{ it }} out of {{ api.system_prompt }}, and send it after the
    last message, without storing it in the history.
    {% elif 'system' in did.moved %}Move {{ it }} to the end of {{ api.system_prompt }}{{ own }}.
    {% elif not did.moved %}Move what changes behind the fixed text.{% endif %}
    {% if did.variants %}Text that only some calls share, such as a tenant's, goes right behind what
    all share.{% endif %}
    {% if 'turn' in did.moved %}In the user's message, move {{ it }} behind the fixed text{{ own }}.{% endif %}
    {{ place_markers if did.remarked }}
  risk: >-
    {% if did.demoted %}Instructions move from the system prompt to the user's turn, where they
    carry less weight.{% endif %}
