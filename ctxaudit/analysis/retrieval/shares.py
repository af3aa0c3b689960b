"""How much retrieved text reaches the prompt, and what it costs."""

from itertools import islice

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import RECENT_LINKS, flattened, probes, retrievals
from ctxaudit.tokens import Counter, counter_for
from ctxaudit.trace import Block, Call, Gap, Layout, Passage, Stop

_HIDING = frozenset({Gap.PROMPT, Gap.SYSTEM, Gap.CONTENT})


def retrieved_share(call: Call, log: Log) -> float | None:
    """Text retrieved for the latest turn, as a share of the input. None where there is none."""
    retrieved = call.zones.retrieved if retrievals(call, log) else 0
    return retrieved / call.input_tokens if retrieved else None


def sent_share(call: Call, log: Log) -> float | None:
    """Chunks sent, of those retrieved. None where the log does not say what was retrieved."""
    unsent = unsent_passages(call, log)
    return None if unsent is None else 1 - len(unsent) / len(call.retrieved)


def metadata_share(call: Call, log: Log) -> float | None:
    """Headers, separators and wrappers, as a share of the retrieved tokens."""
    found = retrievals(call, log)
    total = sum(retrieval.tokens for retrieval in found)
    return min(1, metadata_tokens(call, log) / total) if total else None


def unsent_passages(call: Call, log: Log) -> list[Passage] | None:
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


def metadata_tokens(call: Call, log: Log) -> int:
    """Counted, not shared out by characters: ids are dense in tokens, and rules are not."""
    counter = counter_for(log.catalog.of(call), call.api, log.trace.tokenizer)
    return sum(log.shared(_count_metadata, found, counter) for found in retrievals(call, log))


def _count_metadata(retrieval: Retrieval, counter: Counter) -> int:
    return counter.text("".join(map(_around_bodies, retrieval.blocks)))


def _around_bodies(block: Block) -> str:
    layout, text = block.layout or Layout(), block.text
    spans = [*layout.retrieved, *(chunk.body for chunk in layout.chunks)]
    edges = sorted(edge for span in spans for edge in span)
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
