"""Words that texts share. Only the terms asked about are counted, so nothing is tokenized."""

import math
import re
import string
from collections.abc import Sequence

from ctxaudit.layout.patterns import lazy

_K1, _B = 1.2, 0.75
_LEAST_COVERAGE = 0.4  # of the question's terms, in the chunk that BM25 takes for the best
_MOST_TERMS = 40
_STEM = 6
_FEWEST_TERMS = 3  # in a claim that can be judged
# A claim may lack this share of its terms beyond the first few: a long one is more often a
# paraphrase. Both are tuned by benchmarks/accuracy/meaning.py.
_STRICT_TERMS, _MAY_LACK = 4, 0.7
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = lazy(rf"([{UNSPACED}]+)|[^\W_{UNSPACED}]+")
_SHORT_WORD = lazy(rf"[{UNSPACED}]|\b[^\W\d_]{{2,3}}\b")
_FEWEST_SHORT_WORDS = 3
_SUFFIX = lazy(r"(?<=\w{4})(?:ing|ed|es|s|e|y)$")
_SPACES = bytes.maketrans(
    f"{string.punctuation}\n\t".encode(), b" " * (len(string.punctuation) + 2)
)
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about after all also and any are been before between both but can could did does for
        from had has have her him his how however into its many may more most much must not only
        other our over please she should some such tell than that the their them then there these
        they this those was were what when where which while who whom why will with would yes you
        your according""",
    )
)


def terms(text: str) -> list[bytes]:
    """Distinct stems, each led by a space, and character pairs of scripts without spaces."""
    found = []
    for word in _WORD.finditer(text.lower()):
        if run := word[1]:
            found += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif word[0].isdigit():
            found.append(f" {word[0]} ")
        elif len(word[0]) > 2 and word[0] not in _COMMON:
            found.append(f" {_SUFFIX.sub('', word[0])[:_STEM]}")
    return [term.encode() for term in dict.fromkeys(found)]


def searchable(text: str) -> bytes:
    return f" {text.lower()} ".encode(errors="replace").translate(_SPACES)


def bears_out(
    source: str, claim: str, strict: int = _STRICT_TERMS, may_lack: float = _MAY_LACK
) -> bool | None:
    """Whether a source has a claim's numbers and enough of its terms. None for a short claim."""
    if claim.count(" ") >= _FEWEST_TERMS and claim in source:
        return True
    wanted, text = terms(claim), searchable(source)
    if len(wanted) < _FEWEST_TERMS:
        return None
    missing = [term for term in wanted if term not in text]
    has_numbers = all(term.strip() in text for term in missing if term.strip().isdigit())
    return has_numbers and len(missing) <= may_lack * max(0, len(wanted) - strict)


def differ_in_language(text: str, other: str) -> bool:
    """Texts in one language share their shortest words, whatever they are about."""
    mine, theirs = (set(_SHORT_WORD.findall(each.lower())) for each in (text, other))
    return len(mine) >= _FEWEST_SHORT_WORDS and 3 * len(mine & theirs) < len(mine)


def _relevance(wanted: Sequence[bytes], texts: Sequence[bytes]) -> list[float]:
    """The BM25 score of each text."""
    average = sum(map(len, texts)) / len(texts)
    dampers = [_K1 * (1 - _B + _B * len(text) / average) for text in texts]
    scores = [0.0] * len(texts)
    for term in wanted:
        counts = [text.count(term) for text in texts]
        holders = len(texts) - counts.count(0)
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        for index, count in enumerate(counts):
            scores[index] += rarity * count * (_K1 + 1) / (count + dampers[index])
    return scores


def bm25(question: str, passages: Sequence[str]) -> list[float] | None:
    """None where even the best passage has too few of the question's words to go by."""
    wanted, texts = terms(question)[:_MOST_TERMS], list(map(searchable, passages))
    scores = _relevance(wanted, texts)
    best = texts[scores.index(max(scores))]
    held = sum(term in best for term in wanted)
    return scores if held >= max(2, _LEAST_COVERAGE * len(wanted)) else None
