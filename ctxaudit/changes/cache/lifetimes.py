"""How long cache entries last."""

import functools
from collections.abc import Callable, Sequence

from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call, Chain, Options


def set_lifetime(
    calls: Sequence[Call], editor: Editor, long: bool, messages: bool = True
) -> list[Call]:
    """Ask for the longer, or the shorter, cache lifetime.

    Without `messages`, only the markers on the tools and the system prompt change.
    """

    @functools.cache
    def retimer(lifetime: int) -> Callable[[Chain], Chain]:
        return editor.rewriter(lambda k: [editor.marked(k.block, k.block.marker and lifetime)])

    @functools.cache
    def with_lifetime(options: Options, lifetime: int) -> Options:
        return options._replace(auto_marker=options.auto_marker and lifetime)

    def retimed(call: Call) -> Call:
        cache = editor.catalog.of(call).cache
        if cache is None or cache.longest_lifetime(call.api) == cache.lifetime:
            return call
        lifetime = cache.longest_lifetime(call.api) if long else cache.lifetime
        if not cache.needs_markers:
            asked = call.options._replace(cache_lifetime=lifetime if long else None)
            return call._replace(options=asked)
        editor.note("on_markers")
        retime = retimer(lifetime)
        head = call._replace(tools=retime(call.tools), system=retime(call.system))
        if not messages:
            return head
        options = with_lifetime(call.options, lifetime)
        history = retime(call.messages) if call.messages.is_marked else call.messages
        return head._replace(messages=history, options=options)

    return [retimed(call) for call in calls]
