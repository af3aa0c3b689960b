"""Finds the earlier call whose cache entries a call should read."""

from ctxaudit.analysis.templates.template import Template
from ctxaudit.catalog import setup_of
from ctxaudit.trace import Call

# Messages that calls share are worth finding again, or moving a filling for, from this size.
SHARED_TOKENS = 256


class CacheSources:
    """For the calls of one prompt, in order."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._latest: dict[tuple[object, ...], Call] = {}
        self.lapsed: Call | None = None  # a likelier source than the last one given, but too old

    def of(self, call: Call, previous: Call | None, lifetime: int) -> Call | None:
        """Its conversation's last call or, with no history, the latest that begins most like it."""
        latest, messages = self._latest, call.messages
        setup = setup_of(call) if call.counted.unseen_head else None
        model = call.model, call.host, call.upstream, setup
        head = model, call.tools.digest, call.system.digest
        keys: list[tuple[object, ...]] = [head]  # the likest first
        if variant := self._template.variant(call):
            keys = [(head, variant), head, (model, variant)]
        source, self.lapsed = previous, None
        if previous is None or not (messages.turn.depth or messages.asked.depth < messages.depth):
            if previous is None or previous.model != call.model:
                source = latest.get(model)
            if messages.parent.tokens >= SHARED_TOKENS:
                keys.insert(0, (head, messages.parent.digest))
            alike = list(filter(None, map(latest.get, keys)))
            source = next((c for c in alike if seconds_between(c, call) <= lifetime), source)
            self.lapsed = alike[0] if alike and alike[0] is not source else None
        for key in model, *keys:
            latest[key] = call
        return source


def seconds_between(before: Call, call: Call) -> float:
    return 0.0 if call.time is None or before.time is None else call.time - before.time
