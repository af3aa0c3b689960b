"""Finds the earlier call whose cache entries a call should read."""

from ctxaudit.trace import Call

# Messages before the last that are shorter than this are not worth finding again.
SHARED_TOKENS = 256


class Donors:
    """For the calls of one prompt, in order."""

    def __init__(self) -> None:
        self._latest: dict[tuple[object, ...], Call] = {}

    def of(self, call: Call, previous: Call | None, lifetime: int) -> Call | None:
        """Its conversation's last call or, with no history, the latest that begins most like it."""
        latest, messages = self._latest, call.messages
        model = call.model, call.host
        head = model, call.tools.digest, call.system.digest
        donor = previous
        if previous is None or not (messages.turn.depth or messages.asked.depth < messages.depth):
            if previous is None or previous.model != call.model:
                donor = latest.get(model)
            alike = [latest.get(head)]
            if messages.parent.tokens >= SHARED_TOKENS:
                opening = head, messages.parent.digest
                alike.insert(0, latest.get(opening))
                latest[opening] = call
            donor = next((c for c in alike if c and seconds_between(c, call) <= lifetime), donor)
        latest[model] = latest[head] = call
        return donor


def seconds_between(before: Call, call: Call) -> float:
    return 0.0 if call.time is None or before.time is None else call.time - before.time
