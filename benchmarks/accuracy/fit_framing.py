"""Fits the framing constants, and scores each project with constants fitted to the others.

    python benchmarks/accuracy/fit_framing.py [--constants] [--simpler] FILE...

Each file is one project's log, with usage. Needs scipy. A count is linear in the fields of `Frame`,
so the fit is a weighted median regression. It starts from nothing: the shipped values say only
which fields a model has, and which models share one. That shape, and how tools are written out,
were chosen with every project in view, which no fold undoes.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from statistics import median
from typing import NamedTuple

from measure import distinct, family, large_groups, spread
from scipy import sparse
from scipy.optimize import linprog

from ctxaudit.assembly import load
from ctxaudit.assembly.calibration import MIN_TOKENS, is_fully_shown, logged_size
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.tokens import UnseenEstimator, counter_for
from ctxaudit.tokens.framed import Frame, Framed
from ctxaudit.trace import Block, Call, Kind

STEP = 1000  # by which a field is raised, to see how often a count holds it
PUBLISHED = {("Claude", "tools"), ("Claude", "forced")}  # in Anthropic's price list: not fitted
PAIRED = {"assistant": "user", "result": "call"}  # they come in pairs, so calls cannot part them
PULL = 1e-6  # of a constant towards 0, or towards its relatives', where the calls do not decide
FEW = 10  # a project with no more calls than this has at most half a project's say
UNSEEN = ", with unseen input"  # such calls are noisy, so they have little say in the other fields
TUNED = "OpenAI, Chat Completions", "OpenAI, Responses", "Claude"


class Constant(NamedTuple):
    lineage: str
    field: str
    shipped: int | None  # None for the part that all of a lineage's models share


class Row(NamedTuple):
    project: str
    family: str
    billed: int
    rest: float  # our count, less the constants
    uses: dict[Constant, float]


@cache
def raised(counter: Framed, field: str | None) -> Framed:
    """With a field raised, and blind to text."""
    more = {field: getattr(counter.frame, field) + STEP} if field else {}
    return replace(counter, frame=counter.frame._replace(**more), tokenize=lambda text: 0)


@cache
def framing_of(block: Block, counter: Framed) -> int:
    return counter.part(block.part)


def row_of(call: Call, catalog: Catalog, unseen: UnseenEstimator) -> Row:
    def framing(counter: Framed) -> int:
        blocks = sum(framing_of(block, counter) for chain in call.chains for block in chain)
        count = counter.call(call)
        return blocks + count.head + count.tail + unseen.tokens(call, counter.frame)

    model = catalog.of(call)
    counter = counter_for(model, call.api)
    kind, plain = type(counter).__name__, framing(raised(counter, None))
    lineage = model.tokenizer if kind == "Claude" else kind
    uses, rest = Counter(), call.input_tokens
    for field, value in counter.frame._asdict().items():
        is_fitted = value and (kind, field) not in PUBLISHED
        if is_fitted and (times := (framing(raised(counter, field)) - plain) / STEP):
            name = PAIRED.get(field, field)
            uses.update({Constant(lineage, name, shared): times for shared in (None, value)})
            rest -= times * value
    name = family(call, catalog) + ("" if is_fully_shown(call) else UNSEEN)
    return Row(call.file, name, logged_size(call), rest, uses)


def is_estimated(call: Call, unseen: UnseenEstimator) -> bool:
    """All that the log does not show of it is something that we estimate."""
    hidden = {block.kind for chain in call.chains for block in chain if block.unseen}
    is_stored = call.options.server_state or call.options.server_edits or call.gaps
    return bool(unseen.tokens(call)) and hidden <= {Kind.THINKING, Kind.DOCUMENT} and not is_stored


def fit(rows: Sequence[Row], keep: Callable[[Constant], bool]) -> dict[Constant, float]:
    """The least sum of relative errors, in which no project outweighs the others."""
    sizes = Counter((row.project, row.family) for row in rows)
    weights: Counter = Counter()
    for row in rows:
        uses = tuple(item for item in row.uses.items() if keep(item[0]))
        share = 1 / (sizes[row.project, row.family] + FEW) / row.billed
        weights[uses, row.billed - row.rest] += share / (20 if UNSEEN in row.family else 1)
    constants = list(dict.fromkeys(constant for uses, _ in weights for constant, _ in uses))
    times = sparse.csr_array([[dict(uses).get(c, 0) for c in constants] for uses, _ in weights])
    errors = sparse.eye_array(len(weights))
    pulls = [PULL * (1 if each.shipped else 0.1) for each in constants]
    costs = [*pulls, *pulls, *weights.values(), *weights.values()]
    equations = sparse.hstack([times, -times, errors, -errors])
    found = linprog(costs, A_eq=equations, b_eq=[missing for _, missing in weights]).x
    return {each: found[n] - found[n + len(constants)] for n, each in enumerate(constants)}


def held_out(rows: Sequence[Row], keep: Callable[[Constant], bool]) -> Iterator[tuple[Row, float]]:
    """Each call's error, with constants that its project had no part in."""
    for project in sorted({row.project for row in rows}):
        values = fit([row for row in rows if row.project != project], keep)
        for row in (row for row in rows if row.project == project):
            count = row.rest + sum(times * values.get(c, 0) for c, times in row.uses.items())
            yield row, abs(round(count) / row.billed - 1)


def print_errors(scored: list[tuple[Row, float]]) -> None:
    print("| Models | Projects | Calls | Exact | Median | 90th percentile | Worst project |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, members in large_groups(scored, lambda pair: pair[0].family):
        projects = large_groups(members, lambda pair: pair[0].project)
        worst = max((median(error for _, error in own) for _, own in projects), default=None)
        print(
            f"| {name} | {len({row.project for row, _ in members})} | {len(members):,} |",
            spread([error for _, error in members]),
            "|" if worst is None else f"{worst:.1%} |",
        )


def print_simpler(rows: Sequence[Row]) -> None:
    """The mean error of calls of any size, each project alike, when the model is cut down."""
    rows = [row for row in rows if row.family in TUNED]
    fields = {constant.field for row in rows for constant in row.uses}
    models = {"as shipped": lambda _: True, "one frame a lineage": lambda c: c.shipped is None}
    models |= {f"no `{f}`": lambda c, f=f: c.field != f for f in Frame._fields if f in fields}
    print("| Model |", *(f"{name} |" for name in TUNED), "\n|---|--:|--:|--:|")
    for name, keep in models.items():
        sizes, total = Counter((row.family, row.project) for row in rows), Counter()
        for row, error in held_out(rows, keep):
            total[row.family] += min(error, 1) / sizes[row.family, row.project]
        projects = Counter(name for name, _ in sizes)
        print(f"| {name} |", *(f"{total[each] / projects[each]:.2%} |" for each in TUNED))


def print_constants(rows: Sequence[Row]) -> None:
    values = fit(rows, lambda _: True)
    print("| Lineage | Field | Projects | Shipped | Fitted to all |\n|---|---|--:|--:|--:|")
    for each in sorted(constant for constant in values if constant.shipped):
        projects = len({row.project for row in rows if each in row.uses})
        fitted = values[each] + values[each._replace(shipped=None)]
        print(f"| {each.lineage} | {each.field} | {projects} | {each.shipped} | {fitted:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--constants", action="store_true", help="print the fit to all projects")
    parser.add_argument("--simpler", action="store_true", help="score simpler models too")
    arguments = parser.parse_args()
    settings = Settings()
    catalog = Catalog(settings)
    unseen = UnseenEstimator(catalog)
    calls = distinct(load(arguments.files, settings, calibrate=False).calls)
    rows = [
        row_of(call, catalog, unseen)
        for call in calls
        if logged_size(call) and (is_fully_shown(call) or is_estimated(call, unseen))
    ]
    if len({row.project for row in rows}) < 2:
        parser.error("give the logs of two projects or more, with usage")
    scored = list(held_out(rows, lambda _: True))
    print(f"Calls of {MIN_TOKENS} tokens or more\n")
    print_errors([pair for pair in scored if pair[0].billed >= MIN_TOKENS])
    print("\nSmaller calls\n")
    print_errors([pair for pair in scored if pair[0].billed < MIN_TOKENS])
    if arguments.simpler:
        print_simpler(rows)
    if arguments.constants:
        print_constants(rows)


if __name__ == "__main__":
    main()
