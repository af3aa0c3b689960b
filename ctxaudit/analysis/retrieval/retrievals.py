"""Gathers a call's chunks into retrievals, and scores them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.lexical import bm25
from ctxaudit.analysis.retrieval.question import question_of
from ctxaudit.analysis.retrieval.reranker import reranked
from ctxaudit.analysis.retrieval.retrieval import Basis, Retrieval, SentChunk
from ctxaudit.layout.style import Style
from ctxaudit.trace import Block, Call, Chain, Passage, digest, unvisited

RECENT_LINKS = 40  # an agent's older results were judged when they were new
_PROBE = 50
_FEWEST_SEARCHES = 3

_Links = tuple[Chain, ...]


class Retrievals:
    """Reads each retrieval of one prompt's calls once."""

    def __init__(self, calls: Sequence[Call], reranker: str | None = None) -> None:
        self._reranker = reranker
        self._of_system: dict[Chain, list[_Links]] = {}
        self._made: dict[tuple[_Links, tuple[Passage, ...]], Retrieval] = {}
        self._visited: set[Chain] = set()
        self._questions: dict[tuple[int, ...], set[int]] = defaultdict(set)
        paragraphs: dict[tuple[int, ...], int] = {}
        for call in calls:
            for _, run in self._runs(call):
                asked, context = call.messages.asked, _digests(run)
                self._questions[context].add(asked.block.digest if asked else 0)
                if _are_paragraphs(run[0].block):
                    paragraphs[context] = len(_chunks(run))
        # A search fills a template with other paragraphs each time, but as many. Articles vary.
        alike = max(Counter(paragraphs.values()).values(), default=0)
        self._is_searched = alike >= _FEWEST_SEARCHES and 2 * alike > len(paragraphs)

    def of(self, call: Call) -> list[Retrieval]:
        """What was retrieved for the call's latest turn, system text first."""
        return [self._retrieval(call, section, run) for section, run in self._runs(call)]

    def with_history(self, call: Call) -> list[Retrieval]:
        """Those, after any older ones that no earlier call has sent."""
        latest = self.of(call)
        if not call.messages.tally.retrieved:
            return latest
        known = {
            sent.link for found in latest if found.section == "messages" for sent in found.chunks
        }
        older = _runs_of(
            link for link in unvisited(call.messages, self._visited) if link not in known
        )
        # A moved cache marker makes new links of a run's end alone.
        older = [run for run in older if not _continues(run[0])]
        return [*(_scored(Retrieval("messages", _chunks(run)), None) for run in older), *latest]

    def _retrieval(self, call: Call, section: str, run: _Links) -> Retrieval:
        if (key := (run, call.retrieved)) not in self._made:
            is_reused = len(self._questions[_digests(run)]) > 1
            retrieval = Retrieval(section, _chunks(run), None, is_reused)
            may_guess = not is_reused and (self._is_searched or not retrieval.is_guess)
            scored = _scored(retrieval, call)
            if may_guess and not scored.basis:
                scored = self._guessed(scored, call)
            self._made[key] = scored
        return self._made[key]

    def _guessed(self, retrieval: Retrieval, call: Call) -> Retrieval:
        """Scored against the question: by the reranker if one is named, and else by BM25."""
        question = question_of(call) if len(retrieval.chunks) > 1 else None
        if not question:
            return retrieval
        basis = Basis.RERANKER if self._reranker else Basis.BM25
        rank = partial(reranked, self._reranker) if self._reranker else bm25
        if not (scores := rank(question.text, list(map("".join, retrieval.pieces())))):
            return retrieval
        chunks = (
            s._replace(score=score) for s, score in zip(retrieval.chunks, scores, strict=True)
        )
        return replace(retrieval, chunks=tuple(chunks), basis=basis)

    def _runs(self, call: Call) -> list[tuple[str, _Links]]:
        system, messages = call.system, call.messages
        runs = []
        if system.tally.retrieved:
            if system not in self._of_system:
                self._of_system[system] = _runs_of(system.since(0))
            runs += [("system", run) for run in self._of_system[system]]
        if messages.tally.retrieved:
            runs += [("messages", run) for run in _runs_of(_latest_turn(messages))]
        return runs


def retrievals(call: Call, log: Log) -> list[Retrieval]:
    """What was retrieved for the call's latest turn, with its scores."""
    has_any = call.system.tally.retrieved or call.messages.tally.retrieved
    return log.derived(_of_call, call.number) if has_any else []


def _of_call(log: Log, number: int) -> list[Retrieval]:
    call = log.trace.calls[number]
    return log.derived(_of_prompt, call.prompt).of(call)


def _of_prompt(log: Log, prompt: str) -> Retrievals:
    return Retrievals(log.prompts[prompt], log.catalog.settings.reranker)


def _latest_turn(messages: Chain) -> list[Chain]:
    """The user's turn, system messages that lead into it, and the latest steps since."""
    steps = islice(messages.back(), min(RECENT_LINKS, messages.depth - messages.asked.depth))
    return [*reversed(messages.lead_in()), *messages.user_turn(), *reversed(list(steps))]


def _runs_of(links: Iterable[Chain]) -> list[_Links]:
    runs: list[list[Chain]] = []
    for link in links:
        if link.block.layout and link.block.layout.chunks:
            if runs and runs[-1][-1] is link.parent and _continues(link):
                runs[-1].append(link)
            else:
                runs.append([link])
    return list(map(tuple, runs))


def links_up_to(link: Chain) -> list[Chain]:
    """The link, after those that hold the earlier chunks of its retrieval."""
    links = [link]
    while links[-1].block.layout and _continues(links[-1]):
        links.append(links[-1].parent)
    return links[::-1]


def _continues(link: Chain) -> bool:
    """Whether it and the block before it hold one chunk each, of one retrieval."""
    if not link.parent:
        return False
    first, second = link.parent.block, link.block
    are_alike = (first.kind, first.role, first.ref) == (second.kind, second.role, second.ref)
    return are_alike and all(b.layout and len(b.layout.chunks) == 1 for b in (first, second))


def _digests(run: _Links) -> tuple[int, ...]:
    """Paragraphs are known by their own text, since the question may share their block."""
    block = run[0].block
    if block.layout and _are_paragraphs(block):
        return (digest(block.text[slice(*block.layout.retrieved[0])]),)
    return tuple(link.block.digest for link in run)


def _are_paragraphs(block: Block) -> bool:
    return block.layout is not None and block.layout.style == Style.PARAGRAPHS


def _chunks(run: _Links) -> tuple[SentChunk, ...]:
    layouts = ((link, link.block.layout) for link in run)
    return tuple(
        SentChunk(link, chunk) for link, layout in layouts if layout for chunk in layout.chunks
    )


def _scored(retrieval: Retrieval, call: Call | None) -> Retrieval:
    """By the retriever's own scores where every chunk has one."""
    chunks = retrieval.chunks
    logged = call.retrieved if call else ()
    passages = _origins(retrieval, logged) if logged else [None] * len(chunks)
    basis: Basis | None = Basis.LOGGED
    scores: Sequence[float | None] = [passage.score if passage else None for passage in passages]
    if None in scores:
        basis, scores = Basis.HEADERS, [sent.chunk.score for sent in chunks]
    if None in scores:
        basis, scores = None, [None] * len(chunks)
    scored = zip(chunks, scores, passages, strict=True)
    chunks = tuple(
        SentChunk(sent.link, sent.chunk, score, passage) for sent, score, passage in scored
    )
    return replace(retrieval, chunks=chunks, basis=basis)


def _origins(retrieval: Retrieval, passages: Sequence[Passage]) -> list[Passage | None]:
    """The logged passage behind each chunk, which may have been cut short or wrapped anew."""
    by_text = {str(passage.stored).strip(): passage for passage in reversed(passages)}
    bodies = retrieval.bodies()
    if all(body in by_text for body in bodies):
        return [by_text[body] for body in bodies]
    flat = [(flattened(text), passage) for text, passage in by_text.items() if text]
    origins = []
    for body in map(flattened, bodies):
        shared = [(_overlap(body, text), passage) for text, passage in flat]
        size, passage = max(shared, key=lambda pair: pair[0], default=(0, None))
        origins.append(passage if size else None)
    return origins


def flattened(text: str) -> str:
    return " ".join(text.split())


def probes(text: str) -> list[str]:
    """A few excerpts, one of which survives most edits."""
    last = max(0, len(text) - _PROBE)
    return [text[start : start + _PROBE] for start in (0, last // 3, 2 * last // 3, last)]


def _overlap(body: str, passage: str) -> int:
    return sum(p in passage for p in probes(body)) + sum(p in body for p in probes(passage))
