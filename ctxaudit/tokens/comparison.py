"""What other ways of counting make of a call: its text alone, with no framing."""

from collections.abc import Callable

from ctxaudit.tokens.choice import rivals
from ctxaudit.trace import Call, Chain, folding


def naive_counter() -> Callable[[Call], dict[str, int]]:
    """A function that gives a call's size by each tokenizer, and by its length."""
    totals = {name: _total(counter) for name, counter in rivals().items()}
    length = _total(len)

    def count(call: Call) -> dict[str, int]:
        counts = {name: sum(map(total, call.chains)) for name, total in totals.items()}
        return counts | {"length / 4": round(sum(map(length, call.chains)) / 4)}

    return count


def _total(counter: Callable[[str], int]) -> Callable[[Chain], int]:
    sizes: dict[int, int] = {}

    def add(total: int, link: Chain) -> int:
        block = link.block
        if block.digest not in sizes:
            sizes[block.digest] = counter(block.text)
        return total + sizes[block.digest]

    return folding(add, 0)
