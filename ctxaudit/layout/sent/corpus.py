"""Documents sent whole, where a retriever would have picked from them."""

from ctxaudit.trace import Block, Call, Chain, Kind, Span

UNMARKED_TOKENS = 20_000  # no instructions or question run so long: it is reference material
_OWN_WORDS = 1000  # characters at each end of such a text


def documents_in(block: Block) -> tuple[Span, ...]:
    if block.role not in ("system", "user"):
        return ()
    if block.layout and block.layout.retrieved:
        return block.layout.retrieved
    is_long = block.kind is Kind.TEXT and block.tokens > UNMARKED_TOKENS and not block.layout
    return (Span(_OWN_WORDS, block.length - _OWN_WORDS),) if is_long else ()


def corpus_of(call: Call) -> list[tuple[str, Chain]]:
    """The blocks that hold documents, in the system text and the user's latest turn."""
    sections = (("system", call.system.since(0)), ("messages", call.messages.user_turn()))
    return [(name, link) for name, links in sections for link in links if documents_in(link.block)]
