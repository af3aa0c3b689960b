"""Groups texts that were built from one template."""

import re
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from heapq import nsmallest

from ctxaudit.assembly.sentences import sentences
from ctxaudit.trace import Prompt, digest

# A text joins a family when it shares this much of the shorter of the two.
SHARED = 0.5
# A text sent in one conversation only is mostly filling, so less is enough.
SHARED_BY_ONE_OFFS = 0.15
SHARED_CHARACTERS = 1000
# So is this share, with the same tools, where it is text enough to cache.
SHARED_AT_LENGTH = 0.25
CACHED_CHARACTERS = 4000
OPENING_LENGTH = 24
TOOL_WEIGHT = 30
TEXTS_COMPARED = 15
SKETCH_SIZE = 16
FEW_SENTENCES, MANY_SENTENCES = 3, 30

_DIGIT = re.compile(r"\d")
_NUMBERED_WORD = re.compile(r"\b[^\W\d]*\d[\w:.+-]*")


@lru_cache(16384)
def _mark(sentence: str) -> tuple[int, int]:
    """A hash and a weight. Numbers and ids are blanked, and the hash is odd if there were any."""
    numbered = _DIGIT.search(sentence) is not None
    plain = (_NUMBERED_WORD.sub("#", sentence) if numbered else sentence).strip()
    return digest(plain) >> 12 << 1 | numbered, len(plain)


def marks_of(text: str, tools: Iterable[str] = ()) -> dict[int, int]:
    """The hash and the weight of each sentence, and of each tool's name."""
    marks = {mark: weight for mark, weight in map(_mark, sentences(text)) if weight > 3}
    return marks | {_mark(f"tool {name}")[0]: TOOL_WEIGHT for name in sorted(tools)}


class Family:
    def __init__(self, text: str, tools: Iterable[str], marks: dict[int, int]) -> None:
        self.size = 0  # distinct texts
        self.own_mark = 0  # where another application shares its text, a sentence of its own
        self.weight = sum(marks.values())
        self.marks = array("Q", marks)
        self.tools = sorted(tools)
        self._title = text[:2000] or ", ".join(tools)
        self._others: list[array[int]] = []

    def add(self, marks: dict[int, int]) -> None:
        self.size += 1
        if 1 < self.size <= TEXTS_COMPARED:
            self._others.append(array("Q", marks))

    @property
    def grows(self) -> bool:
        """Whether a later text holds all of the first and more, as a transcript does."""
        return bool(self._others) and set(self.marks) < set(self._others[-1])

    @property
    def is_loose(self) -> bool:
        """Whether its texts have next to nothing in common, though each is like the first."""
        common = set(self.marks).intersection(*self._others)
        return len(common) <= FEW_SENTENCES and 4 * len(common) < len(self.marks)

    @staticmethod
    def of_all(parts: list["Family"]) -> "Family":
        """One family, whose fixed text is what the parts have in common."""
        whole = copy(parts[0])
        whole.size = sum(part.size for part in parts)
        whole._others = [part.marks for part in parts[1:TEXTS_COMPARED]]
        return whole

    def describe(self) -> Prompt:
        """The id rests on one fixed sentence, so that edits elsewhere leave it alone."""
        seen = Counter(mark for text in (self.marks, *self._others) for mark in text)
        fixed = [mark for mark, n in seen.items() if 2 * n > len(self._others) + 1]
        fixed = [mark for mark in fixed if not mark & 1] or fixed or list(self.marks) or [0]
        # In a long prompt an edit is least likely to touch a sentence picked by its hash.
        key = min(fixed) if len(fixed) >= MANY_SENTENCES else fixed[0]
        key = self.own_mark or key
        shown = seen.keys() & fixed
        title = " ".join(s.strip() for s in sentences(self._title) if _mark(s)[0] in shown)
        title = " ".join((title or self._title).split())[:80]
        return Prompt(short_id(key), title, tuple(nsmallest(SKETCH_SIZE, fixed)))


def short_id(*parts: object) -> str:
    return f"{digest(*map(str, parts)):016x}"[:8]


class Families:
    """Compares each text with a few likely families only, so time grows in step with the texts."""

    def __init__(self) -> None:
        self._by_mark: dict[int, deque[Family]] = defaultdict(lambda: deque(maxlen=4))
        self._by_opening: dict[int, Family] = {}

    def place(self, text: str, tools: list[str], marks: dict[int, int], one_off: bool) -> Family:
        ordered = list(marks)
        probes = dict.fromkeys([*ordered[:3], *ordered[-3:], *nsmallest(6, ordered)])
        opening = _mark(text.lstrip()[:OPENING_LENGTH])[0]
        family = self._nearest(marks, probes, sorted(tools), one_off)
        if family is None and one_off and not tools:
            family = self._by_opening.get(opening)
        if family is None:
            family = Family(text, tools, marks)
            for probe in probes:
                self._by_mark[probe].append(family)
            if one_off:
                self._by_opening[opening] = family
        family.add(marks)
        return family

    def _nearest(
        self, marks: dict[int, int], probes: Iterable[int], tools: list[str], one_off: bool
    ) -> Family | None:
        votes = Counter(family for probe in probes for family in self._by_mark.get(probe, ()))
        weight = sum(marks.values())
        for family, _ in votes.most_common(3):
            shared = sum(filter(None, map(marks.get, family.marks)))
            smaller, larger = sorted((weight, family.weight))
            substantial = shared >= SHARED_CHARACTERS
            if shared >= SHARED * (smaller if substantial else larger):
                return family
            if one_off and substantial and shared >= SHARED_BY_ONE_OFFS * smaller:
                return family
            if (
                shared >= max(CACHED_CHARACTERS, SHARED_AT_LENGTH * smaller)
                and tools == family.tools
            ):
                return family
        return None
