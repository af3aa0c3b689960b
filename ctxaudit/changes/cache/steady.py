"""Keeps the start of a request the same from one call to the next."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import mode

from ctxaudit.assembly.sentences import nearly_equal
from ctxaudit.assembly.sessions import answered
from ctxaudit.changes.cache.hoist import hoist_fixed_text, lifting_risk
from ctxaudit.changes.cache.markers import ensure_markers, place_markers
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain, by_session

# History grows to this multiple of what the application sends, for at least this many calls.
GROWTH = 1.5
CALLS_BETWEEN_CUTS = 5
FULL_WINDOW = 0.85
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

    @cache
    def steady(*versions: Chain) -> Chain:
        by_name = {(t.name, t.ref): usual(t) for version in reversed(versions) for t in version}
        tools = [by_name[name] for name in sorted(by_name)]
        marker = next((link.block.marker for link in versions[0].markers()[-1:]), None)
        loaded = editor.mark_end(editor.chain(t for t in tools if not t.deferred), marker)
        return editor.chain((t for t in tools if t.deferred), loaded)

    lists = {
        session: steady(*dict.fromkeys(call.tools for call in members))
        for session, members in (by_session(calls) if unify else {}).items()
    }
    tidy = [editor.edit(c, tools=lists[c.session] if unify else steady(c.tools)) for c in calls]
    return ensure_markers(hoist_fixed_text(tidy, editor) if hoist else tidy, editor)


def append_only(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Resend history exactly as it was sent, and make the same cuts in occasional batches."""
    done: dict[int, tuple[Call, int]] = {}  # each call, and the calls since its history was cut
    unmarked = editor.rewriter(lambda link: [editor.marked(link.block, None)], keep_markers=False)
    result = []
    for call in calls:
        before, since_cut = done.get(-1 if call.previous is None else call.previous, (None, 0))
        exchange = _latest_exchange(call.messages)
        kept, age = call, 0
        if before and exchange:
            history = unmarked(before.messages)
            is_extended = call.messages.shared_with(history).depth == history.depth
            whole = (
                call if is_extended else editor.edit(call, messages=editor.chain(exchange, history))
            )
            window = editor.catalog.window(call)
            fits = not window or whole.input_tokens <= FULL_WINDOW * window
            is_small = whole.messages.tokens <= GROWTH * call.messages.tokens
            if is_extended or (fits and (is_small or since_cut < CALLS_BETWEEN_CUTS)):
                kept, age = whole, since_cut + 1
        done[call.number] = kept, age
        result.append(kept)
    changed = any(new is not old for new, old in zip(result, calls, strict=True))
    return place_markers(result, editor) if changed else result


def _latest_exchange(messages: Chain) -> list[Block]:
    """The last reply and all that follows it; nothing where there is no reply."""
    asked = answered(messages)
    return [link.block for link in messages.since(asked.depth)] if asked else []


def pin_settings(calls: Sequence[Call], editor: Editor, key: bool = False) -> list[Call]:
    """Keep a conversation to its most usual settings or, with `key`, a prompt to one cache key."""

    def pinned(members: Sequence[Call]) -> Iterator[Call]:
        cache = editor.catalog.of(members[0]).cache
        keyed = cache.settings if cache else {}
        # The tier sets the price, which is the user's choice and no fault of the cache.
        names = [name for name in keyed if name != "tier" and (name == "cache_key") == key]
        usual = mode(tuple(getattr(call.options, name) for name in names) for call in members)
        for call in members:
            options = call.options._replace(**dict(zip(names, usual, strict=True)))
            yield editor.edit(call, options=options)

    groups = [calls] if key else list(by_session(calls).values())
    changed = {
        id(old): new for group in groups for old, new in zip(group, pinned(group), strict=True)
    }
    return [changed[id(call)] for call in calls]


def move_instructions(calls: Sequence[Call], editor: Editor, hoist: bool = False) -> list[Call]:
    """Send `instructions` as a first developer message, which is cached.

    With `hoist`, also move what changes in them behind their fixed text.
    """
    # A chain of responses stores the message once, so its calls must all have had the same.
    varying = {
        session
        for session, members in by_session(calls).items()
        if any(call.continues for call in members)
        and (members[0].continues or len({call.system.digest for call in members}) > 1)
    }
    moved = [
        call._replace(options=call.options._replace(instructions=False))
        if call.options.instructions
        and not editor.catalog.of(call).caches_instructions
        and call.session not in varying
        else call
        for call in calls
    ]
    return hoist_fixed_text(moved, editor) if hoist else moved


def unifying_risk(
    calls: Sequence[Call], editor: Editor, unify: bool = False, hoist: bool = False
) -> str | None:
    if unify:
        return "The model is offered tools, or versions of them, that some calls now leave out."
    return lifting_risk(calls, editor) if hoist else None


def pinning_risk(calls: Sequence[Call], editor: Editor, key: bool = False) -> str | None:
    return None if key else "Some calls no longer get the settings that they ask for."
