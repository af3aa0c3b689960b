"""Keeps the start of a request the same from one call to the next."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from operator import attrgetter
from statistics import mode

from ctxaudit.analysis.cache.hosts import has_moved
from ctxaudit.apis.settings import setting_path
from ctxaudit.assembly.sentences import nearly_equal
from ctxaudit.changes.cache.hoist import hoist_fixed_text
from ctxaudit.changes.cache.markers import place_markers
from ctxaudit.changes.editor import Editor, in_groups
from ctxaudit.trace import Block, Call, by_session

WORDINGS_KEPT = 8


def stabilize_tools(
    calls: Sequence[Call], editor: Editor, unify: bool = False, hoist: bool = False
) -> list[Call]:
    """Sort the tools by name and serialise them one way.

    With `unify`, send a conversation all the tools that any of its calls has, in one wording.
    With `hoist`, also move what changes in the system prompt behind its fixed text.
    """
    if len({call.tools.digest for call in calls}) < 2:
        return list(calls)
    spellings: dict[int, Block] = {}
    wordings: dict[str, deque[Block]] = defaultdict(lambda: deque(maxlen=WORDINGS_KEPT))

    def usual(tool: Block) -> Block:
        if tool.meaning not in spellings:
            alike = (w for w in wordings[tool.name] if unify and nearly_equal(w.text, tool.text))
            wording = spellings[tool.meaning] = next(alike, editor.marked(tool, None))
            if wording.meaning == tool.meaning:
                wordings[tool.name].append(wording)
        return spellings[tool.meaning]

    def steadied(alike: list[Call]) -> Iterator[Call]:
        versions = reversed(dict.fromkeys(call.tools for call in alike))
        by_name = {(t.name, t.ref): usual(t) for version in versions for t in version}
        ordered = sorted(by_name.values(), key=attrgetter("deferred", "name", "ref"))
        tools = editor.tool_list(ordered, alike[0].tools)
        return (editor.edit(call, tools=tools) for call in alike)

    tidy = in_groups(calls, attrgetter("session" if unify else "tools"), steadied)
    tidy = hoist_fixed_text(tidy, editor) if hoist else tidy
    # A steady prefix saves nothing in some caches until it is marked.
    return tidy if any(call.is_marked for call in tidy) else place_markers(tidy, editor)


def pin_settings(calls: Sequence[Call], editor: Editor, key: bool = False) -> list[Call]:
    """Keep a conversation to its most usual settings or, with `key`, to one cache key."""

    def pinned(session: list[Call]) -> Iterator[Call]:
        cache = editor.catalog.of(session[0]).cache
        # The tier sets the price, which is the user's choice and no fault of the cache.
        names = [n for n in (cache.settings if cache else ()) if n not in ("tier", "cache_key")]
        values = mode(tuple(getattr(call.options, name) for name in names) for call in session)
        usual = dict(zip(names, values, strict=True))
        for call in session:
            for name in (n for n in names if getattr(call.options, n) != usual[n]):
                editor.note("setting", setting_path(call.api, name))
            yield editor.edit(call, options=call.options._replace(**usual))

    return _pin_keys(calls, editor) if key else in_groups(calls, attrgetter("session"), pinned)


def _pin_keys(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """A key that several conversations use is a tenant's, and stays. Any other gives way to its
    conversation's first or, if that changes nothing, to one key for all, which is a risk.
    """
    uses = Counter(key for key, _ in {(call.options.cache_key, call.session) for call in calls})
    own = [call for call in calls if uses[call.options.cache_key] == 1]
    keys = {call.number: call.options.cache_key for call in calls}
    for call in own:
        if call.previous in keys and call.messages.answered:
            keys[call.number] = keys[call.previous]
    is_steady = all(keys[call.number] == call.options.cache_key for call in own)
    if is_steady and len({call.options.cache_key for call in own}) > 1:
        keys |= {call.number: own[0].options.cache_key for call in own}
        editor.note("merged_keys")
    return [editor.edit(c, options=c.options._replace(cache_key=keys[c.number])) for c in calls]


def pin_host(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Keep a conversation on the host that answered its first call."""
    homes: dict[tuple[str, str], Call] = {}

    def pinned(call: Call) -> Call:
        if call.rejected:
            return call
        home = homes.setdefault((call.session, editor.catalog.of(call).name), call)
        if not has_moved(home, call, editor.catalog):
            return call
        if call.upstream != home.upstream:
            editor.note("routed")
        charged_for = call.charged_for and (home.model, call.charged_for[1])
        moved = call._replace(model=home.model, host=home.host, upstream=home.upstream)
        return moved._replace(charged_for=charged_for)

    return list(map(pinned, calls))


def move_instructions(calls: Sequence[Call], editor: Editor, hoist: bool = False) -> list[Call]:
    """Send `instructions` as a first developer message, which is cached.

    With `hoist`, also move what changes in them behind their fixed text.
    """
    # A chain of responses stores the message once, so its calls must all have had the same.
    varying = {
        session
        for session, own in by_session(calls).items()
        if any(call.continues for call in own)
        and (own[0].continues or len({call.system.digest for call in own}) > 1)
    }
    moved = [
        call._replace(options=call.options._replace(instructions=False))
        if call.options.instructions
        and not editor.catalog.of(call).caches_instructions
        and call.session not in varying
        else call
        for call in calls
    ]
    editor.note("in_message")
    return hoist_fixed_text(moved, editor) if hoist else moved
