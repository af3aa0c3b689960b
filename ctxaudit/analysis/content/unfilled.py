"""Slots that reached the model unfilled. The prompt's other calls say which suspects are such."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ctxaudit.analysis.content.placeholders import (
    LINE,
    Leftover,
    Suspect,
    is_announced,
    is_code,
    is_input,
    is_mentioned,
    suspects_in,
)
from ctxaudit.layout.spans import outside
from ctxaudit.trace import Block, Call, Chain, Kind, Span

SAMPLE = 24  # texts, or replies
USUAL = 0.5  # of the sample: text that is in so many is the application's own
TRAIL = 4  # characters
TELLING = 3  # characters of a lead
MOST_JUDGED = 2000  # distinct suspects of one prompt

# Labels to which "None" is an answer in plain English: mostly plurals.
_MAY_BE_NONE = re.compile(
    r"(?:[^su\W]s|\(s\)|history|memory|discount|coupon|error|medication|allergy|feedback|default"
    r"|required|needed|used|applied|found|taken|subscription|preference|risk|action|fee)$",
    re.IGNORECASE,
)
_NAMES_SOMEONE = re.compile(
    r"(?:\b(?:Hello|Hi|Dear|name is|named|helping|(?:talking|speaking) (?:to|with)|[Tt]oday is"
    r"|date is),? |[$€£])$"
)


class Unfilled(NamedTuple):
    link: Chain
    span: Span
    leftover: Leftover
    is_filled_elsewhere: bool
    is_input: bool


class UnfilledSlots:
    """Of one prompt. Only what the application writes is read: the system prompt, the last turn."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._in_chain: dict[Chain, list[Unfilled]] = {}
        self._judged: dict[tuple[str, ...], bool | None] = {}

    def of(self, call: Call) -> list[Unfilled]:
        system, asked, known = call.system, call.messages.asked, self._in_chain
        if system not in known:
            known[system] = self._search(system.since(0))
        if asked not in known:
            known[asked] = self._search(_turn(call))
        return known[system] + known[asked]

    def _search(self, links: Sequence[Chain]) -> list[Unfilled]:
        found = []
        for link in filter(_is_written, links):
            block = link.block
            text = block.text
            for suspect in suspects_in(text, _searched(block)):
                if _is_retrieved(suspect, block):
                    continue
                key = block.role, suspect.lead, suspect.text, suspect.after[:TRAIL]
                if key not in self._judged and len(self._judged) < MOST_JUDGED:
                    self._judged[key] = self._judge(suspect, text, block.role == "user")
                if (is_filled := self._judged.get(key)) is not None:
                    span, leftover = suspect.span, suspect.leftover
                    found.append(Unfilled(link, span, leftover, is_filled, is_input(suspect)))
        return found

    def _judge(self, suspect: Suspect, text: str, is_users: bool) -> bool | None:
        """None if it is meant. Otherwise, whether other calls fill it."""
        if is_code(suspect, text):
            return None
        others = self._turns if is_users else self._systems
        if is_users and not _is_the_applications(suspect, others):
            return None
        is_filled = any(_fills(other, suspect) for other in others)
        if not _could_be_a_fault(suspect, is_filled):
            return None
        if is_filled:
            return True
        is_meant = is_mentioned(suspect, text) or is_announced(suspect, text)
        return None if is_meant or self._is_followed(suspect, is_users) else False

    def _is_followed(self, suspect: Suspect, is_users: bool) -> bool:
        """Whether it describes a format, as the replies or the users' turns show by having it."""
        samples = [self._replies] if is_users else [self._replies, self._turns]
        return any(
            sum(_fills(text, suspect) for text in texts) > USUAL * len(texts) for texts in samples
        )

    @cached_property
    def _sample(self) -> Sequence[Call]:
        """Of as many conversations as there are."""
        calls = list({call.session: call for call in self._calls}.values())
        calls = calls if len(calls) > 1 else list(self._calls)
        return calls[:: 1 + len(calls) // SAMPLE]

    @cached_property
    def _systems(self) -> set[str]:
        distinct = list({call.system.digest: call.system for call in self._calls}.values())
        return {_joined(system.since(0)) for system in distinct[:: 1 + len(distinct) // SAMPLE]} | {
            _joined(call.system.since(0)) for call in self._sample
        }

    @cached_property
    def _turns(self) -> set[str]:
        return {_joined(_turn(call)) for call in self._sample}

    @cached_property
    def _replies(self) -> list[str]:
        replies = (call.reply.blocks for call in self._sample if call.reply)
        texts = ("\n".join(b.text for b in blocks if b.kind is Kind.TEXT) for blocks in replies)
        return list(filter(None, texts))


def _turn(call: Call) -> list[Chain]:
    """The user's latest turn, and any instructions that were put just ahead of it."""
    return call.messages.lead_in() + call.messages.user_turn()


def _is_written(link: Chain) -> bool:
    block = link.block
    return block.kind is Kind.TEXT and block.role in ("system", "user") and not link.is_result


def _joined(links: Sequence[Chain]) -> str:
    return "\n".join(link.block.text for link in links if _is_written(link))


def _searched(block: Block) -> list[Span]:
    """All but the middles of passages. The last is whole: it may hold the end of the template."""
    if not block.layout:
        return []
    bodies = (chunk.body for chunk in block.layout.chunks[:-1])
    middles = ((start + LINE, end - LINE) for start, end in bodies if end - start > 2 * LINE)
    return outside(middles, block.length)


def _is_retrieved(suspect: Suspect, block: Block) -> bool:
    """Inside a passage or a memory, of which it is not the whole."""
    is_inside = any(start <= suspect.span.start < end for start, end in block.inserts)
    is_whole = suspect.leftover is Leftover.OBJECT or is_input(suspect)
    return is_inside and not (is_whole and suspect.label is not None)


def _is_the_applications(suspect: Suspect, turns: set[str]) -> bool:
    """Whether the words around it are in most users' turns, so that no user typed them."""

    def is_usual(words: str) -> bool:
        return sum(words in turn for turn in turns) >= max(2, USUAL * len(turns))

    is_value, trail = suspect.label is not None, suspect.after[:TRAIL]
    if len(turns) == 1:  # nothing to learn from
        return is_value and (is_input(suspect) or suspect.leftover is Leftover.OBJECT)
    has_lead = len(suspect.lead.strip()) >= TELLING and is_usual(suspect.lead)
    if has_lead and (is_value or (trail and is_usual(trail) and suspect.before.strip())):
        return True
    return is_usual(suspect.before[-TRAIL:] + suspect.text + trail)


def _fills(text: str, suspect: Suspect) -> bool:
    """Whether that text has the same place, with something else in it."""
    lead = suspect.lead.strip()
    if len(lead) < TELLING or lead not in text:
        return False
    fillings = [rest.lstrip(" *\r\n") for rest in text.split(lead)[1:]]
    if any(filling.startswith(suspect.text) for filling in fillings):
        return False
    trail = "" if suspect.label is not None else suspect.after[:TRAIL]
    lines = (filling.partition("\n")[0] for filling in fillings)
    return any(line and trail in line and not _is_slot(line) for line in lines)


def _is_slot(line: str) -> bool:
    return any(suspect.span.start == 0 for suspect in suspects_in(line[:100]))


def _could_be_a_fault(suspect: Suspect, is_filled: bool) -> bool:
    """Words and signs that have honest uses need more to speak against them."""
    label = suspect.label
    if suspect.leftover is Leftover.MAYBE_SLOT:
        is_variable = re.fullmatch(r"\$[a-z]+_\w+", suspect.text) is not None
        is_value = label is not None and suspect.text[0] in "$%"
        return is_filled or is_input(suspect) or is_variable or is_value
    if suspect.leftover is not Leftover.NOTHING:
        return True
    if label is None:
        return is_filled or bool(_NAMES_SOMEONE.search(suspect.before))
    if suspect.text == "None" and _MAY_BE_NONE.search(label):
        return False
    if suspect.text in ("null", "NaN") and re.fullmatch(r"[a-z][\w-]*", label):  # YAML's data
        return is_input(suspect)
    is_foreign = suspect.text != "None" or not label.isascii()
    return is_filled or is_foreign or is_input(suspect) or label.lower().endswith("name")
