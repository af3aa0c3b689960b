"""What a rule's wording can ask of its remedy."""

from ctxaudit.changes import AppliedRemedy
from ctxaudit.trace import Call


class Advice:
    """The rule's own remedy, as it was priced."""

    def __init__(self, applied: AppliedRemedy, call: Call) -> None:
        self._applied, self._call = applied, call

    @property
    def words(self) -> str:
        """How to make it, with its arguments, in the terms of the user's API."""
        return self._applied.words(self._call)

    @property
    def edits(self) -> bool:
        """Whether it finds anything to change in these calls."""
        return self._applied.edits
