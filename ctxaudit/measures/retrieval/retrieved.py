"""How much retrieved text reaches the prompt, and what it costs."""

from functools import cached_property
from itertools import islice

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import RECENT_LINKS, flattened, probes
from ctxaudit.measures.retrieval.sourced import Sourced, retrievals
from ctxaudit.tokens import counter_for
from ctxaudit.trace import Block, Call, Gap, Layout, Passage, Span, Stop

LABEL_TOKENS = 10  # what a chunk needs to be set apart and cited
_HIDING = frozenset({Gap.PROMPT, Gap.SYSTEM, Gap.CONTENT})
_HOUR, _DAY = 3600, 24 * 3600


def retrieved_share(call: Call, log: Log) -> float | None:
    """Text retrieved for the latest turn, as a share of the input. None where there is none."""
    retrieved = call.zones.retrieved if retrievals(call, log) else 0
    return retrieved / call.input_tokens if retrieved else None


def sent_share(call: Call, log: Log) -> float | None:
    """Chunks sent, of those retrieved. None where the log does not say what was retrieved."""
    unsent = _unsent(call, log)
    return None if unsent is None else 1 - len(unsent) / len(call.retrieved)


def metadata_share(call: Call, log: Log) -> float | None:
    """Headers, separators and wrappers, as a share of the retrieved tokens."""
    found = retrievals(call, log)
    total = sum(retrieval.tokens for retrieval in found)
    return min(1, _metadata(call, log) / total) if total else None


def _unsent(call: Call, log: Log) -> list[Passage] | None:
    if not call.retrieved or call.gaps & _HIDING:
        return None
    sent = {chunk.passage for retrieval in retrievals(call, log) for chunk in retrieval.chunks}
    unsent = [passage for passage in call.retrieved if passage not in sent]
    if unsent:
        links = [*call.system.back(), *islice(call.messages.back(), RECENT_LINKS)]
        bodies = [body for retrieval in retrievals(call, log) for body in retrieval.bodies()]
        texts = [link.block.text for link in links]
        prompt = flattened("\n".join(texts + [b for b in bodies if "\n" in b or '"' in b]))
        unsent = [p for p in unsent if not any(map(prompt.__contains__, _probes(p)))]
    return unsent if len(unsent) < len(call.retrieved) or _goes_without(call) else None


def _goes_without(call: Call) -> bool:
    """With no passage in it, a call may have written the query, or been sent them reworded."""
    is_searching = call.reply and call.reply.stop is Stop.TOOL
    has_others = call.system.tally.retrieved or call.messages.tally.retrieved
    return call.producer == "records" and not (
        is_searching or has_others or call.zones.tool_results
    )


def _probes(passage: Passage) -> list[str]:
    return probes(flattened(str(passage.stored)))


def _metadata(call: Call, log: Log) -> int:
    """Counted, not shared out by characters: ids are dense in tokens, and rules are not."""
    counted, found = log.derived(_counted_metadata), retrievals(call, log)
    for retrieval in found:
        if retrieval not in counted:
            counter = counter_for(log.catalog.of(call), call.api, log.trace.tokenizer)
            counted[retrieval] = counter.text("".join(map(_around_bodies, retrieval.blocks)))
    return sum(counted[retrieval] for retrieval in found)


def _counted_metadata(_: Log) -> dict[Retrieval, int]:
    return {}


def _around_bodies(block: Block) -> str:
    layout, text = block.layout or Layout(), block.text
    spans = [*layout.retrieved, *(chunk.body for chunk in layout.chunks)]
    edges = sorted(edge for span in spans for edge in span)
    return "".join(text[start:end] for start, end in map(Span, edges[::2], edges[1::2]))


class RetrievedText(Sourced):
    """Retrieved text as a whole: its share of the input, what is lost of it and what pads it."""

    @cached_property
    def share(self) -> float:
        """The smallest share of a call's input that was retrieved for it."""
        return min(retrieved_share(call, self._log) or 1.0 for call, _ in self._sourced)

    @cached_property
    def sent_share(self) -> float:
        """The smallest share of a call's logged passages that reached its prompt."""
        return min(1 - len(unsent) / len(call.retrieved) for call, unsent in self._logged)

    @cached_property
    def metadata_share(self) -> float:
        """The largest share of a call's retrieved tokens that is headers and separators."""
        return max(metadata_share(call, self._log) or 0.0 for call, _ in self._sourced)

    @cached_property
    def days(self) -> float:
        """The days that the calls span: at least an hour, and that where they have no times."""
        times = [call.time for call in self._calls if call.time is not None]
        return max(max(times) - min(times) if times else 0, _HOUR) / _DAY

    def dropped(self, share: float) -> Hits:
        """Calls that send under that share of their logged passages, or not the best one.

        Facts: `sent`, `retrieved` and `lost_best`.
        """
        hits = []
        for call, unsent in self._logged:
            count, sent = len(call.retrieved), [p for p in call.retrieved if p not in unsent]
            lost_best = _best(unsent) > _best(sent) > float("-inf")
            if lost_best or len(sent) < share * count:
                facts = {"sent": len(sent), "retrieved": count, "lost_best": lost_best}
                tokens = sum(len(str(passage.stored)) for passage in unsent) // 4
                hits.append(Hit(call, tokens, (), facts))
        return self._hits(hits, len(self._logged))

    def starved(self, share: float, history: int) -> Hits:
        """Calls in which over that many tokens of history push retrieved text under that share.

        Worked examples are not history.
        Facts: `turn`, `share`, `retrieved`, `at_first` (tokens retrieved at the session's start)
        and `shrank`: whether chunks gave way while history stayed whole.
        """
        hits, first = [], dict[str, Call]()
        for call, found in self._sourced:
            if any(retrieval.is_result or retrieval.standing for retrieval in found):
                continue
            opening = first.setdefault(call.session, call)
            earlier, least = call.messages.turn.tokens, max(history, call.input_tokens / 2)
            if call.scaled(earlier) <= least or self._examples.fill(call):
                continue
            earlier = call.scaled(earlier - self._examples.tokens(call.session))
            if earlier <= least:
                continue
            now, at_first = call.zones.retrieved, opening.zones.retrieved
            had_room = max(now, at_first) >= share * (call.input_tokens - earlier)
            if had_room and 0 < now < share * call.input_tokens:
                is_whole = call.messages.turns > opening.messages.turns
                facts = {
                    "turn": call.messages.turns,
                    "share": now / call.input_tokens,
                    "retrieved": now,
                    "at_first": at_first,
                    "shrank": is_whole and now < 0.7 * at_first,
                }
                hits.append(Hit(call, earlier, (), facts))
        return self._hits(hits, len(self._sourced))

    def padded(self, share: float, tokens: int) -> Hits:
        """Calls with metadata over that share, and that many tokens more than labels need.

        Facts: `share` and `chunks`.
        """
        hits = []
        for call, found in self._sourced:
            count = sum(len(retrieval.chunks) for retrieval in found)
            size, part = _metadata(call, self._log), metadata_share(call, self._log) or 0
            if part > share and size - LABEL_TOKENS * count >= tokens:
                link, chunk, *_ = found[0].chunks[0]
                span = Span(chunk.whole.start, chunk.body.start)
                header = Place(call, found[0].section, link, span, "one chunk's header")
                places = (header if span.start < span.end else header._replace(span=None),)
                hits.append(Hit(call, size, places, {"share": part, "chunks": count}))
        return self._hits(hits, len(self._sourced))

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self._calls)

    @cached_property
    def _comparable(self) -> list[tuple[Call, list[Passage]]]:
        pairs = ((call, _unsent(call, self._log)) for call in self._calls if call.retrieved)
        return [(call, unsent) for call, unsent in pairs if unsent is not None]

    @property
    def _logged(self) -> list[tuple[Call, list[Passage]]]:
        if not self._comparable:
            raise NotShown("the retriever's own results")
        return self._comparable


def _best(passages: list[Passage]) -> float:
    return max((p.score for p in passages if p.score is not None), default=float("-inf"))
