"""A few numbers for each call: all that is needed to decide which calls stay together."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from math import inf

from ctxaudit.analysis.cache.sources import SHARED_TOKENS
from ctxaudit.analysis.tools.definitions import called_by_each
from ctxaudit.assembly.calibration import MAX_FRAMING, is_fully_shown, logged_size
from ctxaudit.assembly.framing import MAX_RATIO
from ctxaudit.assembly.halves import is_unanswered
from ctxaudit.assembly.keys import field_names
from ctxaudit.assembly.prompts import infer_prompts, may_open_template
from ctxaudit.assembly.selection import Selection
from ctxaudit.assembly.sessions import offered_by, predecessors, sought_by
from ctxaudit.assembly.snapshots import Served, served_models
from ctxaudit.assembly.usage import may_be_mended
from ctxaudit.catalog import Catalog, Model, profile_of
from ctxaudit.readers.identity import HALVES
from ctxaudit.replay.simulate import cache_name
from ctxaudit.trace import ONE_HOUR, Call, Chain, Gap, Prompt, digest, folding

CALL_WEIGHT = 100  # auditing a call is about as much work as this many tokens of new text
HISTORY_WEIGHT = 600  # and this many more, where it carries on a conversation
_HIDES_HEAD = frozenset({Gap.SYSTEM, Gap.TOOLS})
# Keys for what only the whole log can settle, and openings that stand for any text
_PAIRED, _REPLIES_APART, _DOUBTED, _HIDDEN, _ANY, INHERITED = range(1, 7)
_numbers = partial(array, "Q")


@dataclass
class Keys:
    """Each key with the row of a call that has it."""

    rows: "array[int]" = field(default_factory=_numbers)
    keys: "array[int]" = field(default_factory=_numbers)

    def add(self, row: int, key: int) -> None:
        self.rows.append(row)
        self.keys.append(key)


@dataclass
class Index:
    """Of one batch. The lists have a row for each call."""

    times: list[float] = field(default_factory=list)  # infinite where there is none
    weights: list[int] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)  # as far as the batch alone shows them
    projects: list[str] = field(default_factory=list)  # of a coding agent, which are judged apart
    chosen: list[bool] = field(default_factory=list)  # by --since, --until and --where
    openings: list[int] = field(default_factory=list)  # calls share a cache only within one
    heads: list[int] = field(default_factory=list)  # of the tools and the system prompt
    documents: list[int] = field(default_factory=list)  # long text that opens a conversation, or 0
    routes: list[int] = field(default_factory=list)  # each model and host has a cache of its own
    lifetimes: list[float] = field(default_factory=list)  # 0 where no cache serves it
    habits: list[int] = field(default_factory=list)  # where it puts markers ahead of the messages
    simulated: list[bool] = field(default_factory=list)  # its bill depends on the cache's replay
    # Calls stay together if they have the same tie, or if one seeks what another offers.
    ties: Keys = field(default_factory=Keys)
    seeks: Keys = field(default_factory=Keys)
    offers: Keys = field(default_factory=Keys)
    # How a first message opens, where it may be a template that is too rare for the batch to show
    templates: Keys = field(default_factory=Keys)
    callers: Keys = field(default_factory=Keys)  # a tool that its prompt has not called before
    oversized: Keys = field(default_factory=Keys)  # the window that an answered call exceeds
    # To seek a history is to seek the shorter one that it holds, too. The shorter come first.
    shorter: dict[int, int] = field(default_factory=dict)
    sketches: list[Prompt] = field(default_factory=list)  # of its prompts
    served: Served = field(default_factory=Served)
    fields: list[str] = field(default_factory=list)  # their names
    teaches: bool = False  # some usage shows how far off our counts are
    learns: bool = False  # some bill depends on that


def keys_in(indexes: Sequence[Index], kind: str) -> Iterator[tuple[int, int]]:
    """Each with the position of its call in the whole log."""
    start = 0
    for index in indexes:
        batch: Keys = getattr(index, kind)
        yield from zip(map(start.__add__, batch.rows), batch.keys, strict=True)
        start += len(index.times)


def index_of(calls: Sequence[Call], catalog: Catalog, selection: Selection) -> Index:
    index = Index(served=served_models(list(calls)), fields=field_names(calls))
    index.prompts, prompts = infer_prompts(calls, predecessors(calls))
    index.sketches = [replace(prompt, title="") for prompt in prompts.values()]
    index.chosen = selection.chooses(calls)
    if any(call.tools.depth for call in calls):
        _add_callers(index, calls)
    first = folding(_first_opening, 0)
    for row, call in enumerate(calls):
        model, messages, size = catalog.of(call), call.messages, logged_size(call)
        lifetime = _lifetime(call, model, size)
        if not call.gaps.isdisjoint(_HIDES_HEAD):
            opening: int = _HIDDEN
        elif call.options.instructions and not model.caches_instructions:
            opening = _ANY
        elif call.continues and not (call.tools or call.system):
            opening = INHERITED
        else:
            opening = (
                first(call.tools) or first(call.system) or (first(messages) if lifetime else 0)
            )
        written = call.reply.tokens if call.reply else 0
        new = (messages.block.tokens if messages.depth else 0) + written
        is_simulated = lifetime > 0 and not _is_billed_as_logged(call, model, lifetime)
        index.times.append(inf if call.time is None else call.time)
        index.weights.append(CALL_WEIGHT + HISTORY_WEIGHT * (messages.items > 2) + new)
        index.projects.append(call.project if call.project and profile_of(call).agent else "")
        index.openings.append(opening)
        index.heads.append(call.system.digest ^ call.tools.digest)
        index.documents.append(_document(messages, first) if lifetime else 0)
        index.routes.append(digest(*cache_name(call)) if lifetime else 0)
        index.lifetimes.append(lifetime)
        index.habits.append(_habit(call) if lifetime and model.needs_markers else 0)
        index.simulated.append(is_simulated)
        if size and not index.teaches:
            index.teaches = is_fully_shown(call) or bool(call.continues)
        index.learns |= is_simulated or not (size or call.rejected)
        if may_open_template(call):
            index.templates.add(row, first(messages))
        if size and size > (call.window or model.window or inf) and not call.rejected:
            index.oversized.add(row, digest(call.model, call.host, str(call.window)))
        _add_records(index, row, call)
        _add_conversation(index, row, call)
    return index


def _add_callers(index: Index, calls: Sequence[Call]) -> None:
    firsts: dict[tuple[str, str], int] = {}
    rows = list(compress(range(len(calls)), index.chosen))
    for row, names in zip(rows, called_by_each([calls[row] for row in rows]), strict=True):
        for name in filter(None, names):
            firsts.setdefault((index.prompts[row], name), row)
    for (_, name), row in firsts.items():
        index.callers.add(row, digest(name))


def _add_records(index: Index, row: int, call: Call) -> None:
    """What assembly may merge, join or mend together."""
    reply = call.reply
    if call.identity:
        index.ties.add(row, _PAIRED if call.identity.startswith(HALVES) else digest(call.identity))
    if reply and reply.id:
        index.ties.add(row, digest(reply.id, str(call.time)))
        index.offers.add(row, digest(reply.id))
    if call.continues:
        index.seeks.add(row, digest(call.continues))
    if call.producer == "ledger":
        index.seeks.add(row, _REPLIES_APART)
    elif is_unanswered(call):
        index.offers.add(row, _REPLIES_APART)
    if call.usage and may_be_mended(call):
        index.ties.add(row, _DOUBTED)


def _add_conversation(index: Index, row: int, call: Call) -> None:
    """Whatever `predecessors` may take for one session."""
    messages = call.messages
    if call.session:
        index.ties.add(row, digest("session", call.session))
        return
    if not messages.depth:
        return
    index.offers.add(row, messages.digest)
    if call.rejected:  # its retry joins its session
        index.seeks.add(row, messages.digest)
    for kind, meaning in offered_by(call):
        index.offers.add(row, meaning ^ len(kind))
    if (asked := messages.answered).depth:
        for kind, meaning in sought_by(call):
            index.seeks.add(row, meaning ^ len(kind))
        index.seeks.add(row, asked.digest)
        found = []
        while asked.depth and asked.digest not in index.shorter:
            found.append((asked.digest, (asked := asked.answered).digest))
        index.shorter.update(reversed(found))


def _first_opening(found: int, link: Chain) -> int:
    return found or (0 if link.block.deferred else link.block.opening)


def _document(messages: Chain, first: Callable[[Chain], int]) -> int:
    if messages.answered.depth or messages.tokens < SHARED_TOKENS:
        return 0
    return messages.parent.digest if messages.parent.tokens >= SHARED_TOKENS else first(messages)


def _lifetime(call: Call, model: Model, size: int | None) -> float:
    """The longest that a cache may remember it."""
    terms = model.cache
    if not terms or call.rejected or Gap.PROMPT in call.gaps:
        return 0
    is_unsized = call.continues or (not size and call.messages.tally.unseen)
    if (size or call.own_tokens * MAX_RATIO + MAX_FRAMING) < terms.minimum and not is_unsized:
        return 0
    if terms.matching == "requests":  # where earlier requests ended is never forgotten
        return inf
    markers = [link.block.marker or 0 for c in call.chains if c.depth for link in c.markers()]
    assumed = ONE_HOUR if call.usage and call.usage.long_write else 0
    return max(terms.lifetime, call.lifetime or 0, assumed, *markers)


def _habit(call: Call) -> int:
    return hash(tuple([link.block.marker for link in call.tools.markers() + call.system.markers()]))


def _is_billed_as_logged(call: Call, model: Model, lifetime: float) -> bool:
    usage, terms = call.usage, model.cache
    if not (terms and usage and usage.input) or usage.read is None:
        return False
    if terms.matching in ("prefix", "requests"):  # they charge for no write
        return True
    is_of_one_kind = not usage.write or usage.long_write is not None or lifetime == terms.lifetime
    return usage.write is not None and is_of_one_kind
