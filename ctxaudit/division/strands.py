"""Finds the strands of a log: sets of calls that no partition may come between."""

from collections.abc import Iterable, Sequence

from ctxaudit.division.index import Index, keys_in


class Unions:
    """Sets of the numbers below a count. Each goes by its lowest."""

    def __init__(self, count: int) -> None:
        self._earlier = list(range(count))

    def of(self, number: int) -> int:
        earlier = self._earlier
        while earlier[number] != number:
            earlier[number] = earlier[earlier[number]]
            number = earlier[number]
        return number

    def join(self, one: int, other: int) -> None:
        if one != other:
            one, other = self.of(one), self.of(other)
            self._earlier[max(one, other)] = min(one, other)


class Strands(Unions):
    """Calls go by their position in the whole log, and a strand by that of its first call."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        super().__init__(sum(len(index.times) for index in indexes))
        self._tie(keys_in(indexes, "ties"), {})
        self._follow_conversations(indexes)

    def _tie(self, keys: Iterable[tuple[int, int]], holders: dict[int, int]) -> None:
        for call, key in keys:
            self.join(call, holders.setdefault(key, call))

    def _follow_conversations(self, indexes: Sequence[Index]) -> None:
        """A key that is only sought, as a prompt's worked examples are, or only offered is idle."""
        sought = {key for index in indexes for key in (*index.seeks.keys, *index.shorter)}
        holders: dict[int, int] = {}
        offers = keys_in(indexes, "offers") if sought else ()
        self._tie((offer for offer in offers if offer[1] in sought), holders)
        for index in indexes:
            for longer, shorter in index.shorter.items():
                if shorter in holders:
                    self._tie([(holders[shorter], longer)], holders)
        self._tie((seek for seek in keys_in(indexes, "seeks") if seek[1] in holders), holders)
