"""The report of `ctxaudit plan`."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.analysis.projection import MONTH_DAYS
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.excerpts import clean
from ctxaudit.planning.plans import Plan
from ctxaudit.planning.plans.budget import Budget, BudgetLine
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import UNKNOWN, money, percent, plural, tokens
from ctxaudit.reports.planning.bills import bills
from ctxaudit.reports.planning.blocks import Cell, bullets, difference, heading, paragraph, table
from ctxaudit.reports.planning.chart import chart, moment
from ctxaudit.reports.planning.data import comparison_data
from ctxaudit.reports.planning.reasons import explanations, verdicts


def plan_data(plan: Plan) -> dict[str, Any]:
    budget, stuffing, hardware = plan.budget, plan.stuffing, plan.scenario.hardware
    return {
        **comparison_data(plan.comparison, sessions=1),
        "budget": {
            "window": budget.window,
            "reserved_tokens": budget.reserved,
            "margin_tokens": budget.margin,
            "starves_at": _place(budget.starvation),
            "overflows_at": _place(budget.overflow),
            "estimate_at_risk": plan.estimate_at_risk,
            "calls": [line._asdict() | {"zones": line.zones._asdict()} for line in budget.lines],
        },
        "strategies": [
            {
                "option": each.label,
                "input_tokens": each.outcome.bill.input,
                "hit_rate": each.outcome.bill.hit_rate,
                "projected_cost_usd": _monthly(each.outcome, plan),
                "starves_at": _place(each.budget.starvation),
                "overflows_at": _place(each.budget.overflow),
                "loses": each.loses,
            }
            for each in plan.strategies
        ],
        "stuffing": stuffing
        and {
            "retrieval_usd_per_month": dollars(stuffing.retrieval_cost),
            "stuffing_usd_per_month": dollars(stuffing.stuffing_cost),
            "largest_corpus_tokens": stuffing.largest_corpus,
            "break_even_tokens": stuffing.break_even,
        },
        "hardware": hardware
        and {
            "tokens": budget.fullest.input,
            "kv_bytes_per_token": hardware.kv_bytes(1),
            "kv_bytes": hardware.kv_bytes(budget.fullest.input),
            "prefill_seconds": hardware.prefill_seconds(budget.fullest.input),
        },
        "notes": list(plan.notes),
    }


def _place(line: BudgetLine | None) -> dict[str, int] | None:
    return {"turn": line.turn, "step": line.step} if line else None


def _monthly(outcome: Evaluation, plan: Plan) -> float | None:
    return None if outcome.unpriced else dollars(plan.comparison.projection.of(outcome.bill.cost))


def plan_text(plan: Plan) -> Iterator[RenderableType]:
    scenario, comparison = plan.scenario, plan.comparison
    unchanged = all(each.outcome is comparison.before for each in comparison.alternatives)
    steps = f" of {plural(scenario.agent.steps, 'step')}" if scenario.agent.steps else ""
    model = clean(plan.outcome.variant.model or scenario.model)
    shape = f"{plural(scenario.turns, 'turn')}{steps} a conversation"
    yield Text(f"{model}, {shape}, {comparison.projection.basis}\n", "dim")
    yield from _summary(plan)
    yield from chart(plan.budget)
    yield heading("The bill")
    yield from bills(comparison, "a conversation", unchanged=unchanged)
    yield from () if unchanged else map(paragraph, verdicts(comparison))
    saved, premium = (
        money(dollars((comparison.projection.of(amount) or 0) / MONTH_DAYS))
        for amount in plan.outcome.cache_money
    )
    if any(plan.outcome.cache_money):
        less = f", less {premium} for writes" if plan.outcome.cache_money.premium else ""
        yield paragraph(f"Cache reads save {saved} a day{less}.")
    yield from explanations(comparison)
    yield from _strategies(plan)
    yield from _stuffing(plan)
    yield from _hardware(plan)
    yield from bullets("Notes", plan.notes)


def _summary(plan: Plan) -> Iterator[RenderableType]:
    budget, monthly = plan.budget, _monthly(plan.outcome, plan)
    cost = f"The cost is {UNKNOWN}." if monthly is None else f"{money(monthly)} a month."
    if budget.overflow:
        fit = f"The window overflows at {moment(budget.overflow, budget)}.", "bold red"
    elif budget.fullest.free is None:
        fit = "The window is unknown.", "bold"
    elif budget.fullest.free < 0:
        fit = "Every call fits, but only by using the margin.", "bold yellow"
    else:
        fit = f"Every call fits, with {tokens(budget.fullest.free)} tokens to spare.", "bold green"
    yield Text.assemble((cost, "bold"), " ", fit)
    if line := budget.starvation:
        room = f"room for {line.chunks_that_fit} of {plural(budget.chunks, 'chunk')}"
        yield Text(f"Retrieval starves at {moment(line, budget)}: {room}.", "yellow")
    if (left := budget.fullest.left_to_answer) is not None and 0 <= left < budget.reserved:
        yield f"The fullest call leaves {tokens(left)} tokens to answer in."
    if risk := plan.estimate_at_risk:
        yield f"A prompt that your application estimates at over {tokens(risk)} will not fit."


def _strategies(plan: Plan) -> Iterator[RenderableType]:
    if not plan.strategies:
        return

    def row(label: str, outcome: Evaluation, budget: Budget) -> list[Cell]:
        cost = _monthly(outcome, plan)
        overflow = Text(moment(budget.overflow, budget), "red") if budget.overflow else "never"
        figures = tokens(budget.fullest.input), percent(outcome.bill.hit_rate)
        change = difference(_monthly(plan.outcome, plan), cost)
        return [label, *figures, overflow if budget.window else UNKNOWN, money(cost), change]

    rows = [row(each.label, each.outcome, each.budget) for each in plan.strategies]
    yield heading("Strategies, each added to this plan")
    titles = "", "Fullest", "Hits", "Overflows", "A month", ""
    yield table(titles, [row("this plan", plan.outcome, plan.budget), *rows])
    losses: dict[str, list[str]] = {}
    for each in plan.strategies:
        if each.loses:
            losses.setdefault(each.loses, []).append(each.label.split()[1].partition(":")[0])
    lines = (f"{', '.join(names)}: {loss}" for loss, names in losses.items())
    yield from bullets("What they lose", lines)


def _stuffing(plan: Plan) -> Iterator[RenderableType]:
    found, corpus = plan.stuffing, plan.scenario.retrieval.corpus_tokens
    if not found:
        return
    words = "Sending a whole corpus costs less than retrieving from it, at any size."
    if found.break_even is not None:
        words = f"Retrieval costs less once the corpus reaches {tokens(found.break_even)} tokens."
    if corpus:
        words += (
            f" Sending all {tokens(corpus)} would cost {money(dollars(found.stuffing_cost))} a"
            f" month, against {money(dollars(found.retrieval_cost))} for retrieval and its index."
        )
    if (room := found.largest_corpus) is not None:
        words += (
            f" The fullest call has room for a corpus of {tokens(room)}."
            if room
            else " None would fit: even without chunks, the fullest call has no room to spare."
        )
    yield heading("Retrieval or stuffing")
    yield paragraph(words)


def _hardware(plan: Plan) -> Iterator[RenderableType]:
    if hardware := plan.scenario.hardware:
        size = plan.budget.fullest.input
        yield heading("On your hardware")
        yield paragraph(
            f"The KV cache takes {hardware.kv_bytes(1) / 2**10:,.4g} KiB a token:"
            f" {hardware.kv_bytes(size) / 2**30:,.3g} GiB for the fullest call, of {tokens(size)}."
            f" Its prefill takes an estimated {hardware.prefill_seconds(size):,.3g} s uncached."
        )
