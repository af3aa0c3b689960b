"""Estimates of input that is billed and not shown, for calls with no usage to size it."""

from typing import NamedTuple

from ctxaudit.catalog import Catalog
from ctxaudit.tokens.choice import frame_for
from ctxaudit.tokens.framed import Frame
from ctxaudit.trace import Call, Chain, Kind, folding

ENVELOPE = 1050  # characters of ciphertext around the shortest reasoning


class _Signs(NamedTuple):
    """What a history shows of its unseen input."""

    seals: int = 0
    ciphertext: int = 0  # characters, beyond the envelopes
    cites: bool = False

    def plus(self, link: Chain) -> "_Signs":
        block = link.block
        if block.unseen and block.kind is Kind.THINKING:
            beyond = max(0, block.ciphertext - ENVELOPE)
            return _Signs(self.seals + 1, self.ciphertext + beyond, self.cites)
        return self._replace(cites=True) if block.unseen and block.kind is Kind.DOCUMENT else self


class UnseenEstimator:
    """Encrypted reasoning, by its length, and the prompt that Claude adds for citations."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._signs = folding(_Signs.plus, _Signs())

    def tokens(self, call: Call, frame: Frame | None = None) -> int:
        if not call.messages.tally.unseen or call.counted.exact:
            return 0
        model = self._catalog.of(call)
        frame = frame or frame_for(model, call.api)
        held = self._signs(call.messages)
        dropped = _Signs() if model.keeps_thinking else self._signs(call.messages.turn)
        seals, ciphertext = held.seals - dropped.seals, held.ciphertext - dropped.ciphertext
        return held.cites * frame.citing + seals * frame.seal + ciphertext * frame.sealed // 1000
