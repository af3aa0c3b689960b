"""Text on Claude, whose tokenizer is not published."""

import gzip
from functools import cache
from pathlib import Path

from ctxaudit.tokens.encodings import TextCounter, slices, vocabulary, well_formed

# Each tokenizer, and the version that ctok knows it by.
GENERATIONS = {"claude": "3.0", "claude-4.7": "4.7"}
# A weights file has a byte for each token of BASE: its mean cost on Claude, in STEPS to a token.
BASE = "cl100k_base"
STEPS = 16
_LONG_TEXT = 1000  # characters


def weights_file(generation: str) -> Path:
    """Written by benchmarks/accuracy/fit_claude.py."""
    return Path(__file__).parent / "weights" / f"{generation}.v1.gz"


@cache
def estimator(generation: str) -> TextCounter:
    weights = gzip.decompress(weights_file(generation).read_bytes())

    def count(text: str) -> int:
        if not text:
            return 0
        if len(text) < _LONG_TEXT:
            ids = vocabulary(BASE).encode_ordinary(well_formed(text))
            steps = sum(map(weights.__getitem__, ids))
        else:
            steps = sum(_steps_in(piece, weights) for piece in slices(text))
        return max(1, round(steps / STEPS))

    return count


def _steps_in(text: str, weights: bytes) -> int:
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
