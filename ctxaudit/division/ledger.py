"""What each partition saves, kept in step with the remedies that the whole log raises.

A partition first prices those that it raised itself. But a fix is made for all of a prompt's
traffic or for none, so where the whole log raises others, the partition is priced again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

from ctxaudit.attribution import Spending
from ctxaudit.division.pricing import Order, Orders, Pricing, Reach

# Given the orders of some partitions, by their numbers, it prices each.
Price = Callable[[Mapping[int, Orders]], Iterable[Pricing]]


@dataclass
class _Account:
    ids: Mapping[str, str]  # of its prompts, in the whole log
    made: Orders
    pricing: Pricing


class Ledger:
    def __init__(self) -> None:
        self._accounts: list[_Account] = []
        # By prompt: each partition that has it, its id there, and which of its threads are there
        self._places: dict[str, list[tuple[int, str, Reach]]] = defaultdict(list)
        self._alone: dict[Hashable, Counter[int]] = defaultdict(Counter)  # by finding and partition

    def add(
        self, ids: Mapping[str, str], threads: Mapping[str, Reach], made: Orders, pricing: Pricing
    ) -> None:
        number = len(self._accounts)
        for prompt, reach in threads.items():
            self._places[ids[prompt]].append((number, prompt, reach))
        self._accounts.append(_Account(ids, made, pricing))
        self._note(number, made, pricing)

    def saving_of(self, finding: Hashable) -> int:
        return max(0, self._alone[finding].total())

    def settle(self, wanted: Orders, price: Price) -> bool:
        """Whether any partition had to be priced again. Prompts go by the whole log's ids."""
        orders: list[dict[Hashable, tuple[str, Order]]] = [{} for _ in self._accounts]
        for finding, (prompt, order) in wanted.items():
            for number, own_id, threads in self._places[prompt]:
                if (reach := order.reach.within(threads)).values:
                    orders[number][finding] = own_id, order._replace(reach=reach)
        stale = {n: own for n, own in enumerate(orders) if own != self._that_count(n, own)}
        for number in [number for number, own in stale.items() if not own]:
            spending = self._accounts[number].pricing.spending.without_remedies()
            self._note(number, stale.pop(number), Pricing({}, 0, 0, spending))
        for (number, own), pricing in zip(stale.items(), price(stale), strict=True):
            self._note(number, own, pricing)
        return bool(stale)

    def totals(self) -> tuple[int, int, Spending]:
        """The safe saving, the whole saving, and the rows of `spend`."""
        spending = Spending({}, [])
        for account in self._accounts:
            spending.add(account.pricing.spending, account.ids)
        safe = max(0, sum(account.pricing.safe_saving for account in self._accounts))
        return safe, max(safe, sum(account.pricing.saving for account in self._accounts)), spending

    def _that_count(self, number: int, wanted: Orders) -> Orders:
        """Of those that the partition made. One that saved nothing there did no harm."""
        made = self._accounts[number].made
        return {key: made[key] for key in made if key in wanted or self._alone[key][number]}

    def _note(self, number: int, made: Orders, pricing: Pricing) -> None:
        self._accounts[number].made, self._accounts[number].pricing = made, pricing
        for finding, saving in pricing.alone.items():
            self._alone[finding][number] = saving
