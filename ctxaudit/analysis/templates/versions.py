"""What the versions of one system prompt, or of one opening turn, have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ctxaudit.analysis.templates.edits import FEWEST_PLACES, LASTING, edited_pieces
from ctxaudit.analysis.templates.shapes import Shape, runs_of, shape_of
from ctxaudit.analysis.templates.volatile import volatile
from ctxaudit.assembly.sentences import pieces
from ctxaudit.trace import Block, Chain, Kind

# A mere majority would take in popular passages, and the older notes of a growing memory.
FIXED_SHARE = 0.85
# A variant is this many versions, with this many characters that the others lack.
VARIANT_VERSIONS = 3
VARIANT_LENGTH = 1000
SHORT = 20  # characters: such a piece may stand in several places
SAMPLE = 16  # versions: where none of them is in a variant, the rest are not examined

Version = Sequence[Chain]


def pieces_of(block: Block) -> list[str]:
    return pieces(block) if block.kind is Kind.TEXT and block.length else [f"\0{block.digest}"]


def _long_pieces(links: Version) -> list[int]:
    texts = [text.strip() for link in links for text in pieces_of(link.block)]
    return [hash(text) for text in texts if len(text) > SHORT]


class Versions:
    """Text is fixed when nearly all have it, or an edit put it in or took it out.

    If one stands `alone`, its text is fixed unless it looks volatile. `sent` names each call's.
    """

    def __init__(
        self, versions: Mapping[int, Version], alone: bool = False, sent: Sequence[int] = ()
    ) -> None:
        self._versions, self._alone = versions, alone
        seen: Counter[int] = Counter()
        for links in versions.values():
            seen.update({hash(piece.strip()) for link in links for piece in pieces_of(link.block)})
        enough = FIXED_SHARE * len(versions)
        self._fixed = {piece for piece, count in seen.items() if count >= enough}
        optional = {piece for piece in self._fixed if seen[piece] < len(versions)}
        # Popular passages recur too, but in other orders. An optional instruction keeps its place.
        if optional and self._is_shuffled({p for p, n in seen.items() if 1 < n < len(versions)}):
            self._fixed -= optional
        self._recurring = {piece: n for piece, n in seen.items() if VARIANT_VERSIONS <= n < enough}
        self._edited = self._edits(sent or list(versions))
        self._fixed |= self._edited

    @cached_property
    def has_fixed_text(self) -> bool:
        every = list(self._versions.values())
        return any(self.shape(links).body for links in every[: 1 + len(every) // 2][:3])

    @cached_property
    def variants(self) -> "dict[int, Versions]":
        """By a version's digest, those that share its tenant's text or its document."""
        every = list(self._versions.values()) if self._recurring else []
        if not any(map(self._variant_key, every[:: 1 + len(every) // SAMPLE])):
            return {}
        groups: dict[int | None, dict[int, Version]] = defaultdict(dict)
        for digest, links in self._versions.items():
            groups[self._variant_key(links)][digest] = links
        found: dict[int, Versions] = {}
        for key, group in groups.items():
            # Passages may be equally popular by chance, but then they also come apart.
            if key is not None and len(group) >= FIXED_SHARE * self._recurring[key]:
                found |= dict.fromkeys(group, Versions(group))
        return found

    def shape(self, links: Iterable[Chain]) -> Shape:
        runs, edited = [], set[int]()
        for link in links:
            texts = pieces_of(link.block)
            if self._alone:
                fixed = [not is_volatile for is_volatile in volatile(texts)]
            else:
                keys = [hash(text.strip()) for text in texts]
                fixed = [key in self._fixed for key in keys]
                edited |= self._edited.intersection(keys)
            runs += runs_of(link, texts, fixed)
        return shape_of(runs, sum(edited))

    def _edits(self, sent: Sequence[int]) -> set[int]:
        versions = self._versions
        if len(versions) < 2 or len(sent) < 2 * LASTING or not self._fixed:
            return set()
        lasting = sum(count >= LASTING for count in self._recurring.values())
        if lasting < FEWEST_PLACES and 2 * len(versions) > len(sent):
            return set()  # most calls have their own, and no text comes or goes for long
        return edited_pieces(sent, lambda version: _long_pieces(versions[version]), self._fixed)

    def _is_shuffled(self, some: set[int]) -> bool:
        """Whether two of those pieces come in one order, and in another version in the other."""
        sample = list(self._versions.values())[:: 1 + len(self._versions) // SAMPLE]
        orders = []
        for links in sample:
            texts = (text.strip() for link in links for text in pieces_of(link.block))
            found = [hash(text) for text in texts if hash(text) in some and len(text) > SHORT]
            orders.append(list(dict.fromkeys(found)))
        ranks = {piece: rank for rank, piece in enumerate(orders[0])}
        ranked = ([ranks[piece] for piece in order if piece in ranks] for order in orders)
        return any(order != sorted(order) for order in ranked)

    def _variant_key(self, links: Version) -> int | None:
        """Pieces that always come together are seen equally often. Where such pieces are most of
        what is not fixed, the longest of them stands for the variant.
        """
        lengths: Counter[int] = Counter()
        longest: dict[int, tuple[int, int]] = {}
        for text in (text for link in links for text in pieces_of(link.block)):
            if (piece := hash(text.strip())) not in self._fixed:
                times = self._recurring.get(piece, 0)
                lengths[times] += len(text)
                longest[times] = max(longest.get(times, (0, 0)), (len(text), piece))
        for times, length in lengths.most_common(1):
            if times and length >= max(VARIANT_LENGTH, lengths.total() / 2):
                return longest[times][1]
        return None
