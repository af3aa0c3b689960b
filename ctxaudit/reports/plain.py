"""Text laid out without rich, for listings that may run to a million lines."""

import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 80


def table(rows: Iterable[Sequence[str]]) -> str:
    """A column of labels, then columns of figures."""
    rows = list(rows)
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, figures, others)]).rstrip()
        for label, *figures in rows
    )


def wrapped(text: str, head: str = "") -> str:
    """To the right of `head`. Flags and the names of rules are kept whole."""
    lines = textwrap.wrap(text, max(WIDTH - len(head), WIDTH // 2), break_on_hyphens=False)
    return (head + f"\n{' ' * len(head)}".join(lines)).rstrip()
