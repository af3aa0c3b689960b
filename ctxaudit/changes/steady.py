"""Keeps the start of a request the same from one call to the next."""

from collections.abc import Sequence
from itertools import takewhile

from ctxaudit.changes.editor import Editor
from ctxaudit.changes.markers import ensure_markers, place_markers
from ctxaudit.replay.caches.prefix import KEYED_OPTIONS
from ctxaudit.trace import Block, Call, Chain, by_session

# History grows to this multiple of what the application sends, for at least this many calls.
GROWTH = 1.5
CALLS_BETWEEN_CUTS = 5
FULL_WINDOW = 0.85


def stabilize_tools(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send the same tools throughout a conversation, sorted by name and serialised one way."""
    spelling: dict[int, Block] = {}
    lists: dict[str, Chain] = {}
    made: dict[tuple[Chain, ...], Chain] = {}
    for session, members in by_session(calls).items():
        versions = tuple(dict.fromkeys(call.tools for call in members))
        if versions not in made:
            tools: dict[str, Block] = {}
            for tool in (tool for version in versions for tool in version):
                plain = spelling.setdefault(tool.meaning, editor.marked(tool, None))
                tools.setdefault(tool.name, plain)
            loaded = editor.chain(tools[n] for n in sorted(tools) if not tools[n].deferred)
            markers = versions[0].markers()
            loaded = editor.mark_end(loaded, markers[-1].block.marker if markers else None)
            made[versions] = editor.chain(
                (tools[n] for n in sorted(tools) if tools[n].deferred), loaded
            )
        lists[session] = made[versions]
    return ensure_markers([editor.edit(call, tools=lists[call.session]) for call in calls], editor)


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
            window = call.window or editor.catalog.of(call).window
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
    asking = list(takewhile(lambda link: link.block.role != "assistant", messages.back()))
    answer = asking[-1].parent if asking else messages
    replying = list(takewhile(lambda link: link.block.role == "assistant", answer.back()))
    return [link.block for link in reversed(asking + replying)] if replying else []


def pin_settings(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Keep a conversation's first settings to its end, and one cache key for the prompt."""
    first = {session: members[0] for session, members in by_session(calls).items()}
    shared_key = calls[0].options.cache_key

    def pinned(call: Call) -> Call:
        cache = editor.catalog.of(call).cache
        # The tier sets the price, which is the user's choice and no fault of the cache.
        names = KEYED_OPTIONS.get(cache.family if cache else "", {}).keys() - {"tier"}
        settings = {name: getattr(first[call.session].options, name) for name in names}
        settings["cache_key"] = shared_key
        return call._replace(options=call.options._replace(**settings))

    return [pinned(call) for call in calls]


def move_instructions(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send `instructions` as a first developer message, which is cached."""
    return [
        call._replace(options=call.options._replace(instructions=False))
        if call.options.instructions and not editor.catalog.of(call).caches_instructions
        else call
        for call in calls
    ]
