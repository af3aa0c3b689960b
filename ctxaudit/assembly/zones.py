"""Gives blocks the zones that the configuration declares, or that their template shows."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ctxaudit.catalog import profile_of
from ctxaudit.config.settings import DeclaredZone
from ctxaudit.layout import Style
from ctxaudit.layout.declared import declared_layout
from ctxaudit.layout.frames import layout_of
from ctxaudit.layout.learning.scheme import FEWEST_TEXTS, Scheme, learn
from ctxaudit.layout.learning.shapes import NEARLY_ALL, share, unnumbered
from ctxaudit.layout.learning.slots import LABEL
from ctxaudit.layout.spans import is_clear
from ctxaudit.trace import (
    EMPTY,
    Block,
    Call,
    Chain,
    Evidence,
    Kind,
    Layout,
    Links,
    folding,
    links_of,
    unvisited,
)

SAMPLE = 120  # texts of each template
SAMPLE_CHARACTERS = 1_500_000
SHORTEST_TOKENS = 80
MOST_PARTS = 100
_JOIN = "\n\n\ue000\n\n"  # between blocks: a rule that no text has
_EDGE = 60  # characters
_GUESSES = (Style.PARAGRAPHS, Style.FRAMED)
_CERTAIN = (Evidence.LOGGED, Evidence.TYPED)


class _Message(NamedTuple):
    """Neighbouring blocks of one role, which are learned as one text: each may be a chunk."""

    blocks: tuple[Block, ...]
    question: Block | None  # the user's, where it is not among them

    @property
    def text(self) -> str:
        return _JOIN.join(block.text for block in self.blocks)


def with_zones(calls: list[Call], declared: Sequence[DeclaredZone]) -> list[Call]:
    layouts = _declared(calls, declared) if declared else {}
    # A coding agent's results are files and commands' output, which are slow to rule out.
    for messages in _templates([call for call in calls if not profile_of(call).agent]):
        layouts = dict(_learned(messages)) | layouts
    return _relinked(calls, layouts) if layouts else calls


def _is_given(block: Block) -> bool:
    is_open = not block.layout or block.layout.evidence not in _CERTAIN
    return is_open and block.kind in (Kind.TEXT, Kind.TOOL_RESULT) and block.role != "assistant"


def _declared(calls: list[Call], zones: Sequence[DeclaredZone]) -> dict[int, Layout]:
    links = links_of(chain for call in calls for chain in (call.system, call.messages))
    blocks = {link.block.digest: link.block for link in links if _is_given(link.block)}
    found = (declared_layout(b.text, zones, b.layout or Layout()) for b in blocks.values())
    return {digest: layout for digest, layout in zip(blocks, found, strict=True) if layout}


def _templates(calls: list[Call]) -> Iterator[list[_Message]]:
    """Long messages that seem to come from one template, or from one tool."""
    sized = [c for c in calls if max(c.system.tokens, c.messages.tokens) >= SHORTEST_TOKENS]
    if not sized:
        return
    openings = Counter(call.system.cut(1).block.opening for call in calls if call.system)
    # A system prompt that opens conversations on several questions was retrieved for none.
    asked = {(c.system.digest, c.messages.asked.digest) for c in calls if c.messages.turns == 1}
    questions = Counter(system for system, _ in asked)
    places: dict[Hashable, dict[Hashable, _Message]] = defaultdict(dict)
    visited, tools = set[Chain](), dict[str, str]()
    for call in sized:
        if call.retrieved:
            continue
        opening = call.system.cut(1).block.opening if call.system else 0
        context = call.prompt, opening if openings[opening] >= FEWEST_TEXTS else 0
        is_fixed = questions[call.system.digest] >= FEWEST_TEXTS
        for chain in (call.messages,) if is_fixed else (call.system, call.messages):
            following = None
            for link in reversed(unvisited(chain, visited)):
                block = link.block
                if block.kind is Kind.TOOL_CALL:
                    tools[block.ref] = block.name
                is_last = not (following and _are_alike(block, following))
                following = block
                if is_last and (message := _message(link, call)):
                    key = block.role, call.prompt if block.role != "user" else context
                    places[key].setdefault(tuple(b.digest for b in message.blocks), message)
    for found in places.values():
        if len(found) >= FEWEST_TEXTS:
            yield from _by_template(list(found.values()), tools)


def _by_template(messages: list[_Message], tools: dict[str, str]) -> list[list[_Message]]:
    firsts = [message.blocks[0] for message in messages]
    if firsts[0].role == "tool":
        names = [first.name or tools.get(first.ref, "") for first in firsts]
    else:
        names = _fixed_edges(messages)
    groups = defaultdict(list)
    for name, message in zip(names, messages, strict=True):
        groups[name].append(message)
    return [group for group in groups.values() if len(group) >= FEWEST_TEXTS]


def _are_alike(first: Block, second: Block) -> bool:
    return (first.kind, first.role, first.ref) == (second.kind, second.role, second.ref)


def _message(last: Chain, call: Call) -> _Message | None:
    blocks, link = [last.block], last.parent
    while link and _are_alike(link.block, last.block) and len(blocks) < MOST_PARTS:
        blocks.append(link.block)
        link = link.parent
    if last.tokens - link.tokens < SHORTEST_TOKENS or not all(map(_is_given, blocks)):
        return None
    asked = call.messages.asked
    question = asked.block if asked and last.block.role == "system" else None
    return _Message(tuple(reversed(blocks)), question)


def _fixed_edges(messages: list[_Message]) -> list[str]:
    """For each, its first line or else its last, where a template wrote that."""
    edges = []
    for blocks, _ in messages:
        first = blocks[0].text
        last = blocks[-1].text if blocks[1:] else first
        edges.append((_edge(first.lstrip()), _edge(last.rstrip().rpartition("\n")[2])))
    seen = Counter(side for pair in edges for side in enumerate(pair))
    common = [edge for (_, edge), count in seen.most_common(SAMPLE) if count >= FEWEST_TEXTS]
    # A popular passage opens many texts too, but it also turns up inside them.
    sample = messages[:: 1 + 4 * len(messages) // SAMPLE] if common else []
    inside = "\0".join(unnumbered(each.text.strip().rpartition("\n")[0][1:]) for each in sample)
    fixed = {edge for edge in common if edge not in inside}
    return [next(filter(fixed.__contains__, pair), "") for pair in edges]


def _edge(text: str) -> str:
    line = text[:_EDGE].partition("\n")[0]
    return unnumbered(label[0] if (label := LABEL.match(line)) else line)


def _learned(messages: list[_Message]) -> Iterator[tuple[int, Layout]]:
    """Known labels stay where they say the same, and where all that was learned is a guess."""
    length = sum(block.length for each in messages[:SAMPLE] for block in each.blocks)
    sample = messages[: min(SAMPLE, max(FEWEST_TEXTS, SAMPLE * SAMPLE_CHARACTERS // length))]
    questions = [each.question.text[-1000:] if each.question else "" for each in sample]
    scheme = learn([each.text for each in sample], questions, sample[0].blocks[0].role)
    if not scheme:
        return
    is_bare = scheme.delimiter is not None and scheme.delimiter.is_bare
    keeps_labels = is_bare or share(_agrees(each, scheme) for each in sample) >= NEARLY_ALL
    for message in messages:
        if not (keeps_labels and _labelled(message)):
            yield from _layouts(message, scheme)


def _labelled(message: _Message) -> list[Layout]:
    layouts = (block.layout for block in message.blocks)
    return [each for each in layouts if each and each.chunks and each.style not in _GUESSES]


def _agrees(message: _Message, scheme: Scheme) -> bool:
    known = [chunk for layout in _labelled(message) for chunk in layout.chunks]
    learned = scheme.chunks(message.text)
    if len(known) != len(learned) or not known:
        return len(known) >= len(learned)
    return known[0].score is not None or learned[0].score is None


def _layouts(message: _Message, scheme: Scheme) -> Iterator[tuple[int, Layout]]:
    chunks, start = scheme.chunks(message.text), 0
    for block in message.blocks:
        memory = block.layout.memory if block.layout else ()
        own = [c for c in chunks if start <= c.whole.start < c.whole.end <= start + block.length]
        own = [chunk.shifted(-start) for chunk in own] if start else own
        if own := [chunk for chunk in own if is_clear(chunk.whole, memory)] if memory else own:
            yield block.digest, layout_of(block.text, own, memory, scheme.style, scheme.evidence)
        start += block.length + len(_JOIN)


def _relinked(calls: list[Call], layouts: dict[int, Layout]) -> list[Call]:
    """A chain's totals depend on its blocks' zones, so chains are made again."""
    links, blocks = Links(), dict[Block, Block]()

    def step(done: Chain, link: Chain) -> Chain:
        block = link.block
        if block.digest in layouts and _is_given(block):
            if block not in blocks:
                blocks[block] = block._replace(layout=layouts[block.digest])
            block = blocks[block]
        return link if done is link.parent and block is link.block else links.extend(done, [block])

    relink = folding(step, EMPTY)
    for number, call in enumerate(calls):
        calls[number] = call._replace(system=relink(call.system), messages=relink(call.messages))
    return calls
