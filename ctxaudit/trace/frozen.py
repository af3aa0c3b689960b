"""The base of the values that a log holds millions of."""

from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct


class Frozen(Struct, frozen=True, gc=False):
    """Like a named tuple, but several times as quick to make, to copy and to read.

    The collector does not look inside one, so nothing that it holds may be part of a cycle.
    """

    if TYPE_CHECKING:

        def _replace(self, **changes: Any) -> Self: ...

    else:
        _replace = Struct.__replace__
