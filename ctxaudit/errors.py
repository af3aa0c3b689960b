"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """Bad usage, bad configuration or unreadable input. The command line exits 2 with its text."""


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid name, or nothing when none is near."""
    nearest = get_close_matches(name, sorted(valid), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
