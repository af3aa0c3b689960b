"""Text on Claude, whose tokenizer is not published."""

import gzip
from functools import cache
from pathlib import Path

from ctxaudit.tokens.encodings import TextCounter, slices, vocabulary

# Each tokenizer, and the version that ctok knows it by.
GENERATIONS = {"claude": "3.0", "claude-4.7": "4.7"}
# A weights file has a byte for each token of BASE: its mean cost on Claude, in STEPS to a token.
BASE = "cl100k_base"
STEPS = 16
# In characters: a text that numpy adds up faster, and enough of them to repay its import.
_LONG_TEXT, _WORTH_NUMPY = 500, 2_000_000


def weights_file(generation: str) -> Path:
    """Written by benchmarks/accuracy/fit_claude.py."""
    return Path(__file__).parent / "weights" / f"{generation}.v1.gz"


@cache
def estimator(generation: str) -> TextCounter:
    weights = gzip.decompress(weights_file(generation).read_bytes())
    counted = 0  # characters

    def count(text: str) -> int:
        nonlocal counted
        if not text:
            return 0
        counted += len(text)
        add_up = _steps_at_once if len(text) > _LONG_TEXT and counted > _WORTH_NUMPY else _steps
        steps = 0
        for piece in slices(text):
            steps += add_up(piece, weights)
        return max(1, round(steps / STEPS))

    return count


def _steps(text: str, weights: bytes) -> int:
    return sum(map(weights.__getitem__, vocabulary(BASE).encode_ordinary(text)))


def _steps_at_once(text: str, weights: bytes) -> int:
    """With no Python number for each token, which would take longer than finding the tokens."""
    import numpy

    ids = numpy.frombuffer(vocabulary(BASE).encode_to_buffer(text, disallowed_special=()), "<u4")
    return int(numpy.frombuffer(weights, numpy.uint8).take(ids).sum())


@cache
def reconstruction(generation: str) -> TextCounter:
    """ctok's count: all but exact, and a hundred times slower than the estimate."""
    from ctok import token_count

    version = GENERATIONS[generation]
    frame = token_count("the", version) - 1
    return lambda text: max(1, token_count(text, version) - frame) if text else 0
