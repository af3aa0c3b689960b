"""Text on Claude, whose tokenizer is not published."""

import gzip
import os
from functools import cache, cached_property
from pathlib import Path

from ctxaudit.tokens.encodings import SLICE_LENGTH, TextCounter, slices, tolerant, vocabulary

# Each tokenizer, and the version that ctok knows it by.
GENERATIONS = {"claude": "3.0", "claude-4.7": "4.7"}
# A weights file has a byte for each token of BASE: its mean cost on Claude, in STEPS to a token.
BASE = "cl100k_base"
STEPS = 16
# In characters: a text that numpy adds up faster, and enough of them to repay its import.
_LONG_TEXT, _WORTH_NUMPY = 100, 2_000_000
_MANY_TOKENS = 400  # for fewer, numpy's own sum is slower than Python's


def weights_file(generation: str) -> Path:
    """Written by benchmarks/accuracy/fit_claude.py."""
    return Path(__file__).parent / "weights" / f"{generation}.v1.gz"


@cache
def estimator(generation: str) -> TextCounter:
    return tolerant(_Estimator(gzip.decompress(weights_file(generation).read_bytes())).count)


class _Estimator:
    def __init__(self, weights: bytes) -> None:
        self._weights, self._counted = weights, 0

    def count(self, text: str) -> int:
        self._counted += (length := len(text))
        is_long = length > _LONG_TEXT and self._counted > _WORTH_NUMPY
        add_up = self._steps_at_once if is_long else self._steps
        steps = add_up(text) if length <= SLICE_LENGTH else sum(map(add_up, slices(text)))
        return round(steps / STEPS) or 1

    def _steps(self, text: str) -> int:
        return sum(map(self._weights.__getitem__, vocabulary(BASE).encode_ordinary(text)))

    @cached_property
    def _steps_at_once(self) -> TextCounter:
        """With no Python number for each token, which would take longer than finding the tokens."""
        # Or each core would spin for a tenth of a second, in every worker, awaiting linear algebra.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        from numpy import add, dtype, frombuffer, uint8

        weigh, id_type = frombuffer(self._weights, uint8).take, dtype("<u4")
        encode = vocabulary(BASE).encode_to_buffer

        def steps(text: str) -> int:
            weights = weigh(frombuffer(encode(text, None, ()), id_type))
            is_few = len(weights) < _MANY_TOKENS
            return sum(weights.tobytes()) if is_few else int(add.reduce(weights))

        return steps


@cache
def reconstruction(generation: str) -> TextCounter:
    """ctok's count: all but exact, and a hundred times slower than the estimate."""
    from ctok import token_count

    version = GENERATIONS[generation]
    frame = token_count("the", version) - 1
    return lambda text: max(1, token_count(text, version) - frame) if text else 0
