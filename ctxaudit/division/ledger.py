"""What each partition saves, kept in step with the remedies of the whole log's findings.

A partition first prices those that it found itself. But a fix is made for all of a prompt's
traffic or for none, so where the whole log has others, the partition is priced again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from ctxaudit.attribution import Spending
from ctxaudit.division.pricing import Basket, Order, Orders, Pricing, Reach

# Given the baskets of some partitions, by their numbers, it prices each.
Price = Callable[[Mapping[int, Basket]], Iterable[Pricing]]


@dataclass
class _Account:
    ids: Mapping[str, str]  # of its prompts, in the whole log
    made: Orders
    pricing: Pricing  # of those
    known: dict[Hashable, tuple[str, Order]] = field(default_factory=dict)  # each priced alone

    def lacks(self, made: Orders, wanted: Orders) -> Basket:
        """What has yet to be priced here. Having made one more that saved nothing did no harm."""
        alone = self.pricing.alone
        is_current = made == {k: order for k, order in self.made.items() if k in made or alone[k]}
        together = {} if is_current else made
        new = (key for key, order in wanted.items() if order != self.known.get(key))
        return Basket(together, {key: wanted[key] for key in new if key not in together})

    def make_nothing(self) -> None:
        if any(self.pricing.alone[key] for key in self.made):
            self.made = {}
            self.pricing = Pricing({}, 0, 0, self.pricing.spending.without_remedies())


class Ledger:
    def __init__(self) -> None:
        self._accounts: list[_Account] = []
        # By prompt: each partition that has it, its id there, and which of its threads are there
        self._places: dict[str, list[tuple[int, str, Reach]]] = defaultdict(list)
        self._alone: dict[Hashable, Counter[int]] = defaultdict(Counter)  # by finding and partition

    def add(
        self, ids: Mapping[str, str], threads: Mapping[str, Reach], basket: Basket, pricing: Pricing
    ) -> None:
        number = len(self._accounts)
        for prompt, reach in threads.items():
            self._places[ids[prompt]].append((number, prompt, reach))
        self._accounts.append(_Account(ids, basket.made, pricing))
        self._note(number, basket, pricing)

    def saving_of(self, finding: Hashable) -> int:
        return max(0, self._alone[finding].total())

    def settle(self, wanted: Orders, raised: Set[Hashable], price: Price) -> bool:
        """Whether any finding's saving may have moved. Prompts go by the whole log's ids."""
        shares, baskets = self._shared_out(wanted), {}
        beyond = [(key, n) for key in wanted for n in self._alone[key] if key not in shares[n]]
        for key, number in beyond:
            del self._alone[key][number]
        for number, (account, orders) in enumerate(zip(self._accounts, shares, strict=True)):
            made = {key: order for key, order in orders.items() if key in raised}
            if not made:
                account.make_nothing()
            if any(basket := account.lacks(made, orders)):
                baskets[number] = basket
        for (number, basket), pricing in zip(baskets.items(), price(baskets), strict=True):
            self._note(number, basket, pricing)
            if basket.made:
                self._accounts[number].made, self._accounts[number].pricing = basket.made, pricing
        return bool(baskets or beyond)

    def totals(self) -> tuple[int, int, Spending]:
        """The safe saving, the whole saving, and the rows of `spend`."""
        spending = Spending({}, [])
        for account in self._accounts:
            spending.add(account.pricing.spending, account.ids)
        safe = max(0, sum(account.pricing.safe_saving for account in self._accounts))
        return safe, max(safe, sum(account.pricing.saving for account in self._accounts)), spending

    def _shared_out(self, wanted: Orders) -> Sequence[Orders]:
        """For each partition, those that reach some of its calls."""
        orders: list[dict[Hashable, tuple[str, Order]]] = [{} for _ in self._accounts]
        for finding, (prompt, order) in wanted.items():
            for number, own_id, threads in self._places[prompt]:
                if (reach := order.reach.within(threads)).values:
                    orders[number][finding] = own_id, order._replace(reach=reach)
        return orders

    def _note(self, number: int, basket: Basket, pricing: Pricing) -> None:
        self._accounts[number].known |= {**basket.made, **basket.advised}
        for finding, saving in pricing.alone.items():
            self._alone[finding][number] = saving
