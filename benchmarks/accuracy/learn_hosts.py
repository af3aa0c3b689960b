"""Scores what a scan learns from a log's usage, on calls whose usage it was not shown.

    python benchmarks/accuracy/learn_hosts.py FILE...

Each file is one log. Its conversations are dealt into five folds, and each fold is counted from
the usage of the other four. A changed request is scored as a conversation's next call, counted as
an edit of the one before, whose own usage is known.
"""

import argparse
from collections.abc import Iterator, Sequence
from statistics import median, quantiles

from measure import distinct, family, large_groups

from ctxaudit.assembly import load
from ctxaudit.assembly.calibration import (
    MIN_TOKENS,
    Calibrator,
    compare,
    framings_of,
    is_evidence,
    logged_size,
    samples_of,
)
from ctxaudit.catalog import Catalog
from ctxaudit.changes.editor import Editor
from ctxaudit.config import Settings
from ctxaudit.trace import Call, grouped

FOLDS = 5
Scored = tuple[Call, list[int]]  # with its size unaided, by a ratio alone, and by the framing


def scored(log: Sequence[Call], catalog: Catalog) -> Iterator[tuple[bool, Scored]]:
    """Each held-out call of a model that has other usage, and whether it is counted as an edit."""
    sessions = list(grouped(filter(is_evidence, distinct(log)), lambda c: c.session).values())
    editor = Editor(catalog, "estimate")
    for fold in range(FOLDS):
        shown = [call for n, calls in enumerate(sessions) if n % FOLDS != fold for call in calls]
        known, ratios = {(call.model, call.host) for call in shown}, compare(shown)
        ways = (
            Calibrator(ratios, {}, catalog),
            Calibrator(ratios, framings_of(samples_of(shown)), catalog),
        )
        for call in (call for calls in sessions[fold::FOLDS] for call in calls):
            if (call.model, call.host) not in known or logged_size(call) < MIN_TOKENS:
                continue
            counts = (way.count(call._replace(usage=None), "") for way in ways)
            sizes = [call._replace(counted=count).input_tokens for count in counts]
            yield False, (call, [call.input_tokens, *sizes])
            before = None if call.previous is None else log[call.previous]
            if before and is_evidence(before) and before.model == call.model:
                sizes = [edit(before, call, way, editor) for way in ways]
                yield True, (call, [call.input_tokens, *sizes])


def edit(before: Call, after: Call, calibrator: Calibrator, editor: Editor) -> int:
    sections = {name: getattr(after, name) for name in ("tools", "system", "messages", "options")}
    sized = before._replace(counted=calibrator.count(before, ""))
    return editor.edit(sized, **sections).input_tokens


def print_errors(calls: list[Scored], catalog: Catalog) -> None:
    print("| Models | Calls | Unaided | A ratio alone | Learned framing |\n|---|--:|--:|--:|--:|")
    for name, members in large_groups(calls, lambda pair: family(pair[0], catalog)):
        errors = ([abs(n / logged_size(call) - 1) for n in sizes] for call, sizes in members)
        cells = (
            f"{median(way):.1%}, {quantiles(way, n=10, method='inclusive')[-1]:.1%} |"
            for way in zip(*errors, strict=True)
        )
        print(f"| {name} | {len(members):,} |", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", metavar="FILE")
    catalog = Catalog(Settings())
    logs = (load([file], Settings(), calibrate=False).calls for file in parser.parse_args().files)
    found = [each for log in logs for each in scored(log, catalog)]
    for title, wanted in ("Calls with no usage", False), ("Changed requests", True):
        print(f"\n{title}: the median error, and the 90th percentile\n")
        print_errors([each for is_edit, each in found if is_edit == wanted], catalog)


if __name__ == "__main__":
    main()
