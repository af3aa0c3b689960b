"""Scores the ways of ranking chunks and of testing citations, on labelled rows.

    python -m benchmarks.accuracy.meaning ranking FILE [RERANKER]
    python -m benchmarks.accuracy.meaning citations FILE

FILE is gzipped JSONL: {question, passages, gold} or {claim, source, supported}. Each half of it is
one data set, and is scored apart.
"""

import gzip
import json
import sys
from functools import partial
from itertools import product
from statistics import mean

from ctxaudit.analysis.retrieval.lexical import bears_out, bm25
from ctxaudit.analysis.retrieval.reranker import reranked

FOLDS = 5
LEAST_PASSED = 0.7  # of the supported claims in each half: a false alarm costs more than a miss
GRID = list(product(range(10), (step / 10 for step in range(1, 10))))


def halves(rows):
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def ranking(rows, reranker=None):
    for name, rank in [("BM25", bm25), *[(reranker, partial(reranked, reranker))] * bool(reranker)]:
        for half in halves(rows):
            scored = [(row, rank(row["question"], row["passages"])) for row in half]
            right = sum(bool(s) and s.index(max(s)) == row["gold"] for row, s in scored)
            declined = sum(s is None for _, s in scored)
            print(f"{name}: {right} of {len(half)} right, {declined} declined")


def rates(rows, verdicts):
    """For each half, the share of supported claims that pass, and of the others that fail."""
    return [
        [
            mean(v == kind for row, v in half if v is not None and row["supported"] == kind)
            for kind in (True, False)
        ]
        for half in halves(list(zip(rows, verdicts, strict=True)))
    ]


def citations(rows):
    verdicts = {each: [bears_out(r["source"], r["claim"], *each) for r in rows] for each in GRID}

    def tuned_without(fold):
        def accuracy(each):
            kept = [None if n % FOLDS == fold else v for n, v in enumerate(verdicts[each])]
            found = rates(rows, kept)
            return min(passed for passed, _ in found) >= LEAST_PASSED, sum(map(sum, found))

        return max(GRID, key=accuracy)

    chosen = [tuned_without(fold) for fold in range(FOLDS)]
    held_out = [verdicts[chosen[n % FOLDS]][n] for n in range(len(rows))]
    print("Tuned on all rows:", tuned_without(None))
    for passed, caught in rates(rows, held_out):
        print(f"Held out: {(passed + caught) / 2:.2f}, passes {passed:.0%}, catches {caught:.0%}")


if __name__ == "__main__":
    method, path, *reranker = sys.argv[1:]
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        {"ranking": ranking, "citations": citations}[method](
            list(map(json.loads, lines)), *reranker
        )
