"""Text that is already in the prompt: whole blocks, and runs of paragraphs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby, islice, takewhile

from ctxaudit.analysis.content.forms import landmarks, restated, shared_span
from ctxaudit.analysis.content.routes import MIN_TOKENS, Repetition, described_again, route_of
from ctxaudit.analysis.tools.reruns import is_rerun_after_edit
from ctxaudit.layout.spans import both_ends, replaced
from ctxaudit.trace import Block, Call, Chain, Kind, Span, digest, folding
from ctxaudit.trace.frozen import Frozen

_SENT = Kind.TEXT, Kind.TOOL_RESULT, Kind.DOCUMENT
_PARAGRAPH = re.compile(r"\S.*(?:\n.+)*")
_COMPARES = re.compile(r"\b(?:compare|versions|revised|differences?|rewrote|is better)\b", re.I)
_LABEL = re.compile(r"^#|[:\uff1a>]$", re.MULTILINE)
_ENDS = 300  # characters at each end of a message, where a request would be

Find = Callable[[int], Chain | None]  # where a text first came


class Seen(Frozen, frozen=True):
    """What a chain holds. Chains that grow from one another share one `texts`."""

    texts: dict[int, tuple[int, Chain]]  # by digest: its position, and where it first came
    known: int = 0  # how many of those are this chain's
    copied: int = 0  # tokens
    latest: Repetition | None = None

    def find(self, text: int) -> Chain | None:
        found = self.texts.get(text)
        return found[1] if found and found[0] < self.known else None


class Repeats:
    """Finds copies, visiting a shared link once."""

    def __init__(self, injected: tuple[str, ...] = ()) -> None:
        """Texts that begin with one of `injected` are an agent's own, and never count."""
        self.seen = folding(partial(_seeing, injected), Seen({}))
        self._in_system = cache(self._copy_of_system)
        self._of_tools = cache(described_again)

    def of_head(self, call: Call) -> list[Repetition]:
        """What the system text repeats of the tools, and the messages of the system text."""
        described = self._of_tools(call.tools, call.system) if call.tools and call.system else []
        return described + self._of_system(call)

    def _of_system(self, call: Call) -> list[Repetition]:
        """The first copy of each part of the system text among the messages."""
        system, messages = self.seen(call.system), self.seen(call.messages)
        if not (system.known and messages.known):
            return []
        links = {messages.find(text) for text in system.texts.keys() & messages.texts.keys()}
        copies = (self._in_system(link, call.system) for link in links if link)
        return sorted(filter(None, copies), key=lambda copy: copy.link.depth)

    def tokens(self, call: Call) -> int:
        """What all its copies take."""
        copied = self.seen(call.messages).copied
        if call.system.depth:
            copied += self.seen(call.system).copied + sum(c.tokens for c in self.of_head(call))
        return call.scaled(copied)

    def latest(self, call: Call) -> tuple[Repetition, str, str]:
        """Of a call that has one: a copy, its section, and the section of the original."""
        for section in "messages", "system":
            if copy := self.seen(getattr(call, section)).latest:
                return copy, section, section
        copy = self.of_head(call)[0]
        return (copy, "system", "tools") if copy.form == "tools" else (copy, "messages", "system")

    def _copy_of_system(self, link: Chain, system: Chain) -> Repetition | None:
        block, text, find = link.block, link.block.text, self.seen(system).find
        copy = _copy(link, _texts(block, text), find)
        copy = copy or _by_other_route(link, landmarks(block, text), find)
        return copy if copy and copy.original.digest != link.digest else None


def _seeing(injected: tuple[str, ...], seen: Seen, link: Chain) -> Seen:
    block = link.block
    if block.tokens < MIN_TOKENS or block.kind not in _SENT:
        return seen
    if block.role == "assistant":
        return _seeing_answer(seen, link)
    if injected and not link.is_result and block.text.lstrip().startswith(injected):
        return seen
    text = block.text  # each reading may go to disk
    own, marks = _texts(block, text), landmarks(block, text)
    copy = _copy(link, own, seen.find) or _in_other_form(link, text, marks, seen.find)
    if copy and not (copy.form == "exact" and is_rerun_after_edit(link)):
        seen = seen._replace(copied=seen.copied + copy.tokens, latest=copy)
    return _knowing(seen, link, [*dict(own), *marks])


def _seeing_answer(seen: Seen, link: Chain) -> Seen:
    """The same answer to the same message, as when a client resends what the server holds."""
    block = link.block
    exchange = hash((link.parent.block.digest if link.parent else 0, block.digest))
    if original := seen.find(exchange):
        copy = Repetition(link, original, (Span(0, block.length),), "history")
        return seen._replace(copied=seen.copied + copy.tokens, latest=copy)
    return _knowing(seen, link, [exchange])


def _knowing(seen: Seen, link: Chain, held: list[int]) -> Seen:
    new = [text for text in dict.fromkeys(held) if seen.find(text) is None]
    if not new:
        return seen
    texts, known = seen.texts, seen.known
    position, twin = texts.get(new[0], (None, link))
    # A chain that differs by a cache marker alone keeps sharing; any other branch takes a copy.
    if not known or (len(texts) > known and (position, twin.digest) != (known, link.digest)):
        texts = dict(islice(texts.items(), known))
    for position, text in enumerate(new, known):
        texts.setdefault(text, (position, link))
    return Seen(texts, known + len(new), seen.copied, seen.latest)


def _texts(block: Block, text: str) -> list[tuple[int, Span]]:
    """The whole text, then the paragraphs of one that the application or the user wrote."""
    whole = digest(text), Span(0, len(text))
    is_written = block.kind is Kind.TEXT and block.role != "tool"
    if not is_written or (block.layout and block.layout.retrieved) or "\n\n" not in text:
        return [whole]
    return [whole, *((digest(p[0]), Span(*p.span())) for p in _PARAGRAPH.finditer(text))]


def _paragraphs(block: Block) -> list[tuple[int, Span]]:
    whole, *paragraphs = _texts(block, block.text)
    return paragraphs or [whole]


def _copy(link: Chain, texts: list[tuple[int, Span]], find: Find) -> Repetition | None:
    (whole, extent), *paragraphs = texts
    if original := find(whole):
        return None if _has_versions(link) else Repetition(link, original, (extent,))
    if not paragraphs:
        return None
    first: dict[int, Span] = {}
    origins = [
        (find(text) or (link if first.setdefault(text, span) != span else None), span)
        for text, span in paragraphs
    ]
    runs = (list(run) for copied, run in groupby(origins, lambda p: bool(p[0])) if copied)
    copies = [(run[0][0], Span(run[0][1].start, run[-1][1].end)) for run in runs]
    copies = [each for each in copies if link.block.tokens_in(each[1]) >= MIN_TOKENS]
    spans = tuple(span for _, span in copies)
    if not copies or _has_versions(link) or _compares(link.block, spans):
        return None
    return Repetition(link, copies[0][0] or link, spans)


def _in_other_form(link: Chain, text: str, marks: list[int], find: Find) -> Repetition | None:
    if link.block.role == "tool" and (span := restated(link, text)):
        return Repetition(link, link, (span,), "data")
    return _by_other_route(link, marks, find)


def _by_other_route(link: Chain, marks: list[int], find: Find) -> Repetition | None:
    """Two texts that came the same way and are nearly alike are versions, as of an edited file."""
    block = link.block
    for original in dict.fromkeys(filter(None, map(find, marks))):
        if route_of(original) != route_of(link):
            span = shared_span(block.text, original.block.text)
            if span and block.tokens_in(span) >= MIN_TOKENS and not _compares(block, [span]):
                return Repetition(link, original, (span,), "route")
    return None


def _has_versions(link: Chain) -> bool:
    """Whether its message holds a text twice as the task: before and after, or a reference
    and a candidate. That takes text of its own among the copies and, in system text, a label.
    """
    block = link.block
    if block.role == "tool":
        return False
    parts = [k.block for k in takewhile(lambda k: k.items == link.items, link.parent.back())]
    texts = [(part, *each) for part in [*parts[::-1], block] for each in _paragraphs(part)]
    counts = Counter(text for _, text, _ in texts)
    doubled = [n for n, (_, text, _) in enumerate(texts) if counts[text] > 1]
    copied = (span for text, span in _paragraphs(block) if counts[text] > 1)
    if block.tokens_in(*copied) < MIN_TOKENS:
        return False
    return any(
        block.role == "user" or _LABEL.search(part.text, *span)
        for part, text, span in texts[doubled[0] : doubled[-1]]
        if counts[text] == 1
    )


def _compares(block: Block, copied: Sequence[Span]) -> bool:
    """A new version of an earlier message may be there to be compared."""
    text = replaced(block.text, copied, lambda _: "") if block.role == "user" else ""
    return bool(_COMPARES.search(both_ends(text, _ENDS)))
