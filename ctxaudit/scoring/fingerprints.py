"""Learns a prompt's fixed text from a sample of its calls."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from math import ceil
from statistics import fmean

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.sentences import sentences
from ctxaudit.excerpts import masked_pieces
from ctxaudit.replay import dollars
from ctxaudit.replay.simulate import Tokens
from ctxaudit.scoring.fixed_text import MESSAGES, SYSTEM, TOOL, FixedPart, FixedSentence, FixedText
from ctxaudit.scoring.learned_text import FIXED_SHARE, LearnedText
from ctxaudit.trace import Block, Call, Gap, Kind, digest
from ctxaudit.trace.frozen import Frozen

SAMPLE = 20  # calls
PRICED_SAMPLE = 100
# What fewer conversations open with may be a user's own words.
OPENINGS = 3
OPENING_BLOCKS = 16  # room for worked examples
PASTED_LENGTH = 100_000  # characters: a longer message is a document
CLOCK_LABEL = 36  # characters
SOMETIMES = 300  # marks

_HIDDEN_BY = {SYSTEM: Gap.SYSTEM, TOOL: Gap.TOOLS, MESSAGES: Gap.PROMPT}
_TENANT = re.compile(
    r"(?:^|\.)(?:tenant|org|organi[sz]ation|customer|account|workspace)(?:[_.]?(?:id|name))?$", re.I
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE_OR_TIME = re.compile(
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d(?::[\d.]+)?(?: ?[AP]M)?"
    rf"|\d\d? {_MONTH},? \d{{4}}|{_MONTH} \d\d?\w*,? \d{{4}}"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
)
_YEAR_OR_CLOCK = re.compile(r"20\d\d|\d:\d\d")
_WORD = re.compile(r"\w")


class _Piece(Frozen, frozen=True):
    key: int
    text: str
    tokens: float
    can_be_fixed: bool  # it is no clock, retrieved text or memory


def learned_text_of(prompt: str, log: Log, excerpts: bool) -> LearnedText:
    calls = log.reported[prompt]
    is_rendered = calls[0].rendering is not None
    openers = _spread(list({call.session: call for call in reversed(calls)}.values())[::-1], SAMPLE)
    sample = [*openers, *_spread(calls, SAMPLE - len(openers))]
    shown = {
        kind: [call for call in among if not call.gaps & {_HIDDEN_BY[kind], Gap.PROMPT}]
        for kind, among in ((TOOL, sample), (SYSTEM, sample), (MESSAGES, openers))
    }
    head_rate, rest_rate = _rates(calls, log)
    count = sum(Gap.PROMPT not in call.gaps for call in calls)
    learner = _Learner(excerpts, sample[0].counted.scale, count)
    tools = [{tool.name: tool for tool in call.tools} for call in shown[TOOL]]
    for name in sorted({name for offered in tools for name in offered}):
        versions = [(offered[name],) if name in offered else () for offered in tools]
        learner.learn(TOOL, name, versions, head_rate)
    learner.learn(SYSTEM, "", [tuple(call.system) for call in shown[SYSTEM]], head_rate)
    openings = list(map(_opening, shown[MESSAGES]))
    distinct = {tuple(block.digest for block in blocks) for blocks in openings}
    learner.learn(MESSAGES, "", openings, rest_rate, is_rendered or len(distinct) >= OPENINGS)
    text = FixedText(
        parts=tuple(learner.parts),
        sometimes=" ".join(sorted(_mark(key) for key, _ in learner.others.most_common(SOMETIMES))),
        hidden=tuple(kind for kind, among in shown.items() if not among),
        tenant=_tenant(sample),
        sampled=not is_rendered,
    )
    return LearnedText(text, count, count, learner.saying)


class _Learner:
    def __init__(self, excerpts: bool, scale: float, calls: int) -> None:
        self._excerpts, self._scale, self._pieces = excerpts, scale, cache(_pieces)
        self.parts: list[FixedPart] = []
        self.others: Counter[int] = Counter()  # what is said, and is not fixed
        self.saying: Counter[str] = Counter()  # see `LearnedText`
        self._calls = calls

    def learn(
        self,
        kind: str,
        name: str,
        versions: Sequence[tuple[Block, ...]],
        rate: float | None,
        is_telling: bool = True,
    ) -> None:
        """One part, from its blocks in each sampled call."""
        texts = {blocks: [p for b in blocks for p in self._pieces(b)] for blocks in set(versions)}
        keys = {blocks: dict.fromkeys(p.key for p in pieces) for blocks, pieces in texts.items()}
        seen: Counter[int] = Counter()
        for blocks in versions:
            seen.update(iter(keys[blocks]))
        common = {key for key, n in seen.items() if is_telling and n >= FIXED_SHARE * len(versions)}
        typical = max(versions, key=lambda blocks: len(keys[blocks].keys() & common), default=())
        pieces = texts.get(typical, [])
        fixed = {piece.key for piece in pieces if piece.can_be_fixed} & common
        least = 2 if is_telling and len(versions) > 2 else 1
        self.others.update({key: n for key, n in seen.items() if n >= least and key not in fixed})
        for key, n in seen.items():
            if 2 * n > len(versions) and key not in fixed:
                self._note(_mark(key), n / len(versions))
        if kind == TOOL and not fixed:
            self.others[_key(name, name)] += 2 * SAMPLE  # its name must not be crowded out
        if not fixed and (kind == TOOL or not any(versions)):
            return
        filled: Counter[int | None] = Counter()
        for blocks, times in Counter(versions).items():
            for ahead_of, tokens in _fillings(texts[blocks], fixed):
                filled[ahead_of] += round(tokens * times / len(versions))
        kept, pieces = [], pieces if fixed else []
        for piece, safe in zip(pieces, masked_pieces([p.text for p in pieces]), strict=True):
            if piece.key in fixed:
                # The hash of a secret would let it be guessed.
                key = piece.key if safe.is_whole else _key(name, safe.text)
                tokens = max(1, round(piece.tokens * self._scale))
                text = safe.text if self._excerpts else None
                kept.append(FixedSentence(_mark(key), tokens, text, filled.pop(piece.key, 0)))
                self._note(kept[-1].mark, seen[piece.key] / len(versions))
        shown_name = masked_pieces([name])[0].text
        self.parts.append(FixedPart(kind, shown_name, tuple(kept), filled[None], rate))

    def _note(self, mark: str, share: float) -> None:
        self.saying[mark] = max(self.saying[mark], ceil(share * self._calls))


def _fillings(pieces: Sequence[_Piece], fixed: set[int]) -> Iterator[tuple[int | None, float]]:
    """The tokens of each run of varying text, by the fixed sentence that follows it."""
    run = 0.0
    for piece in pieces:
        if piece.key not in fixed:
            run += piece.tokens
        elif run:
            yield piece.key, run
            run = 0
    yield None, run


def _pieces(block: Block) -> list[_Piece]:
    is_tool = block.kind in (Kind.TOOL, Kind.BUILTIN_TOOL)
    texts = list(_tool_lines(block)) if is_tool else sentences(block.text)
    starts = list(accumulate(map(len, texts), initial=0))
    per_character, inserts = block.tokens / (starts[-1] or 1), block.inserts
    return [
        _Piece(
            _key(block.name if is_tool else "", text),
            text,
            len(text) * per_character,
            not (_is_clock(text) or any(low <= start < high for low, high in inserts)),
        )
        for text, start in zip(texts, starts, strict=False)
        if _WORD.search(text)
    ]


def _tool_lines(tool: Block) -> Iterator[str]:
    """Its name, its description's sentences and a line for each parameter, in a steady order."""

    def line(name: str, value: object) -> str:
        return f"{name}: {json.dumps(value, sort_keys=True, ensure_ascii=False)}\n"

    yield f"{tool.name}\n"
    try:
        definition = dict(json.loads(tool.text))
        schema = dict(definition.pop("parameters", None) or {})
        parameters = dict(schema.pop("properties", None) or {})
        description = str(definition.pop("description", None) or "")
        rest = {k: v for k, v in (definition | schema).items() if k != "name" and v != "object"}
        lines = [line(*item) for group in (parameters, rest) for item in sorted(group.items())]
    except (ValueError, TypeError, RecursionError):
        description, lines = tool.text, []
    yield from (*sentences(f"{description}\n"), *lines)


def _opening(call: Call) -> tuple[Block, ...]:
    """The messages that a template may have written: the first few, and the latest turn."""
    messages = call.messages
    links = [*messages.cut(OPENING_BLOCKS).since(0), *messages.user_turn()]
    blocks = (link.block for link in dict.fromkeys(links) if not link.is_result)
    return tuple(b for b in blocks if b.kind is Kind.TEXT and b.length <= PASTED_LENGTH)


def _key(tool: str, text: str) -> int:
    """The same on another day."""
    return digest(f"{tool} {_timeless(text).strip()}")


def _timeless(text: str) -> str:
    return _DATE_OR_TIME.sub("", text) if _YEAR_OR_CLOCK.search(text) else text


def _is_clock(text: str) -> bool:
    """A date or a time, and no more than a label for it."""
    return len(text) < 2 * CLOCK_LABEL and len(_timeless(text)) < min(len(text), CLOCK_LABEL)


def _mark(key: int) -> str:
    return f"{key % 2**32:08x}"


def _spread(calls: Sequence[Call], count: int) -> list[Call]:
    count = min(count, len(calls))
    return [calls[(2 * n + 1) * len(calls) // (2 * count)] for n in range(count)]


def _tenant(calls: Sequence[Call]) -> str | None:
    named = {tuple(field for field in call.fields if _TENANT.search(field[0])) for call in calls}
    return _mark(digest(repr(named))) if len(named) == 1 and any(named) else None


def _rates(calls: Sequence[Call], log: Log) -> tuple[float | None, float | None]:
    """Dollars a token, as billed: for the tools and the system prompt, and for the messages."""
    heads, rests = [], []
    for call in _spread(calls, PRICED_SAMPLE):
        billed = log.replay.billed[call.number]
        if billed.input and (rates := log.catalog.rates(call, billed.input)):
            size = min(billed.input, call.prefix_size(call.tools.tokens + call.system.tokens))
            read = min(size, billed.read)
            write = min(size - read, billed.write)
            head = Tokens(size, 0, read, write, min(write, billed.long_write)).cost(rates)
            rest = billed._replace(output=0).cost(rates) - head
            heads += [head / size] if size else []
            rests += [rest / (billed.input - size)] if billed.input > size else []
    return dollars(fmean(heads) if heads else None), dollars(fmean(rests) if rests else None)
