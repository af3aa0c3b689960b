"""Ranks chunks by meaning, with the cross-encoder that the user named."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from ctxaudit.errors import UsageError
from ctxaudit.tokens.encodings import well_formed

# Where no chunk is likelier than this to answer, the best of them means nothing.
_LEAST_CHANCE = 0.1


def reranked(name: str, question: str, passages: Sequence[str]) -> list[float] | None:
    """The chance that each passage answers the question. None where none seems to."""
    scores = _chances(name, question, tuple(passages))
    return list(scores) if max(scores) >= _LEAST_CHANCE else None


@lru_cache(4096)
def _chances(name: str, question: str, passages: tuple[str, ...]) -> tuple[float, ...]:
    """Remembered, since each remedy reads the retrievals again, and the model is slow."""
    pairs = [(well_formed(question), well_formed(passage)) for passage in passages]
    logits = _model(name).predict(pairs, activation_fn=lambda raw: raw, show_progress_bar=False)
    return tuple((1 + math.tanh(float(logit) / 2)) / 2 for logit in logits)


@cache
def _model(name: str) -> Any:
    try:
        from sentence_transformers import CrossEncoder
    except ImportError:
        hint = "pip install '.[rerank]' in a clone of ctxaudit"
        raise UsageError(f"--reranker needs sentence-transformers: {hint}") from None
    try:
        return CrossEncoder(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f"cannot load the reranker {name}: {reason}") from None
