"""Says which prompt each call was built from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ctxaudit.assembly.applications import Edition, own_marks
from ctxaudit.assembly.edges import MIN_FILLINGS, edges_of, joined
from ctxaudit.assembly.families import Families, Family, marks_of, short_id
from ctxaudit.assembly.sentences import own_text
from ctxaudit.trace import Block, Call, Chain, Evidence, Gap, Kind, Prompt, folding

# Under this many characters a text says too little to tell one template from another.
TELLING_LENGTH = 200
EDITIONS_COMPARED = 200

UNTEMPLATED = Prompt("untemplated", "")

_Head = tuple[int, int]  # the digests of the system prompt and the tools


def infer_prompts(
    calls: Sequence[Call], previous: Sequence[int | None]
) -> tuple[list[str], dict[str, Prompt]]:
    """Each call's prompt id, and the prompts.

    The system prompt and the tools decide. Where they say little, the first message does.
    """
    heads = _head_families(calls, previous)
    openings = _opening_families(calls, previous, heads)
    names = _Names()
    ids: list[str] = []
    for call, before, opening in zip(calls, previous, openings, strict=True):
        head = heads.get((call.system.digest, call.tools.digest))
        if call.prompt:
            ids.append(names.given(call.prompt, head))
        elif before is not None and _only_tools_differ(call, calls[before]):
            ids.append(ids[before])
        elif Gap.SYSTEM in call.gaps and not call.system:
            ids.append(names.given(call.model if Gap.PROMPT in call.gaps else call.producer, None))
        else:
            ids.append(names.of(opening if opening and opening.size >= MIN_FILLINGS else head))
    return ids, names.prompts


def _opening_families(
    calls: Sequence[Call], previous: Sequence[int | None], heads: dict[_Head, Family]
) -> list[Family | None]:
    """By the first message, for each call whose system prompt and tools say little."""
    families, first_text = Families(), folding(_first_text, None)
    placed: dict[int, Family] = {}
    # Agents that differ in a short system prompt may share a framework's wording: keep them apart.
    edges: dict[Family | None, dict[Family, tuple[str, str]]] = defaultdict(dict)
    openers: list[Call | None] = []  # of each call's conversation, where that is terse
    for call, before in zip(calls, previous, strict=True):
        openers.append((call if _is_terse(call) else None) if before is None else openers[before])
        if openers[-1] is call and may_open_template(call) and (link := first_text(call.messages)):
            block, head = link.block, heads.get((call.system.digest, call.tools.digest))
            if block.digest not in placed and _telling_length(block) >= TELLING_LENGTH:
                text = own_text(block)
                family = families.place(text, [], marks_of(text), bool(block.layout))
                placed[block.digest] = family
                if family.size == 1:
                    edges[head][family] = edges_of(text)
    joins = {head: joined(alike) for head, alike in edges.items()}

    def family_of(opener: Call) -> Family | None:
        if not (link := first_text(opener.messages)):
            return None
        block, head = link.block, heads.get((opener.system.digest, opener.tools.digest))
        wholes, by_edge = joins.get(head, ({}, {}))
        if family := placed.get(block.digest):
            return wholes.get(family, family)
        return next(filter(None, map(by_edge.get, edges_of(block.text))), None) if by_edge else None

    return [family_of(opener) if opener and placed else None for opener in openers]


def may_open_template(call: Call) -> bool:
    """Whether its first message names its prompt, and may be long enough to."""
    return call.messages.tokens >= TELLING_LENGTH / 4 and _is_terse(call)


def _is_terse(call: Call) -> bool:
    """Whether its system prompt and tools say so little that its first message names its prompt."""
    if call.tools.depth or call.system.tokens >= TELLING_LENGTH / 4:
        return False
    # Around retrieved text there is little but the question, which would split the prompt.
    return not (call.messages.tally.retrieved and call.system.depth)


def _only_tools_differ(call: Call, before: Call) -> bool:
    """A conversation whose tools are picked afresh is still one prompt."""
    is_same = call.system.digest == before.system.digest and call.messages.depth > 1
    return is_same and bool(call.tools and before.tools) and not before.prompt


def _telling_length(block: Block) -> int:
    """Around chunks with no label there may be nothing but the question."""
    layout = block.layout
    is_learned = layout and layout.evidence not in (Evidence.LABELLED, Evidence.LOGGED)
    return len(own_text(block)) if is_learned else block.length


def _first_text(found: Chain | None, link: Chain) -> Chain | None:
    return found or (link if link.block.kind is Kind.TEXT else None)


def _head_families(calls: Sequence[Call], previous: Sequence[int | None]) -> dict[_Head, Family]:
    conversations: Counter[_Head] = Counter()
    firsts: dict[_Head, Call] = {}
    lasts: dict[_Head, Call] = {}
    for call, before in zip(calls, previous, strict=True):
        if call.system.depth or call.tools.depth:
            head = call.system.digest, call.tools.digest
            firsts.setdefault(head, call)
            lasts[head] = call
            conversations[head] += before is None
    families, found = Families(), {}
    editions: dict[Family, dict[int, Edition]] = defaultdict(dict)
    for head, call in firsts.items():
        text, tools, marks = _wording(call)
        family = found[head] = families.place(text, tools, marks, conversations[head] <= 1)
        known, key = editions[family], hash(tuple(marks))
        if marks and (key in known or len(known) < EDITIONS_COMPARED):
            edition = known.setdefault(key, Edition(marks, call, call))
            edition.last = lasts[head]
            edition.conversations += conversations[head]
    own = {family: own_marks(list(known.values())) for family, known in editions.items()}
    applications: dict[int, Family] = {}
    for head in [head for head, family in found.items() if own[family]]:
        text, tools, marks = _wording(firsts[head])
        if mark := next(filter(marks.get, own[found[head]]), 0):
            family = found[head] = applications.setdefault(mark, Family(text, tools, marks))
            family.own_mark = mark
            family.add(marks)
    return found


def _wording(call: Call) -> tuple[str, list[str], dict[int, int]]:
    text = "\n".join(own_text(block) for block in call.system if block.kind is Kind.TEXT)
    tools = [tool.name for tool in call.tools]
    return text, tools, marks_of(text, tools)


class _Names:
    def __init__(self) -> None:
        self.prompts: dict[str, Prompt] = {}
        self._ids: dict[Family, str] = {}

    def given(self, name: str, family: Family | None) -> str:
        if name not in self.prompts:
            self.prompts[name] = Prompt(name, family.describe().title if family else "")
        return name

    def of(self, family: Family | None) -> str:
        if family is None:
            return self.prompts.setdefault(UNTEMPLATED.id, UNTEMPLATED).id
        if family not in self._ids:
            prompt = family.describe()
            while prompt.id in self.prompts:
                prompt = replace(prompt, id=short_id(prompt.id, prompt.sketch, family.weight))
            self.prompts[prompt.id] = prompt
            self._ids[family] = prompt.id
        return self._ids[family]
