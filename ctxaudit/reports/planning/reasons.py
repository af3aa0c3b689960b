"""Before and after, in words."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.engine.editing import Effect
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.engine.variant import Edit
from ctxaudit.excerpts import clean
from ctxaudit.planning.comparison import Alternative, BeforeAndAfter, assumed_ratio
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import UNKNOWN, money, per, percent, plural, tokens
from ctxaudit.reports.planning.bills import title
from ctxaudit.reports.planning.blocks import heading, paragraph, table
from ctxaudit.reports.style import hanging


def verdicts(comparison: BeforeAndAfter) -> Iterator[Text]:
    for each in comparison.alternatives:
        name = f"{title(each, comparison)}: " if comparison.alternatives[1:] else ""
        yield Text.assemble(name, _verdict(each, comparison))


def _verdict(each: Alternative, comparison: BeforeAndAfter) -> Text:
    before, after, projection = comparison.before, each.outcome, comparison.projection
    if each.saving is None:
        verdict = Text(f"The saving is {UNKNOWN}: a price is missing.", "bold")
    elif each.saving == 0:
        verdict = Text("The bill does not change.", "bold")
    else:
        amount = f"{money(dollars(projection.of(abs(each.saving))))} {per(projection.unit)}"
        share = f" ({percent(abs(each.saving) / before.bill.cost)})" if before.bill.cost else ""
        words, colour = ("Saves", "green") if each.saving > 0 else ("Adds", "red")
        verdict = Text(f"{words} {amount}{share}.", f"bold {colour}")
    if after.overflows:
        still = "still " if after.overflows <= (before.overflows or 0) else ""
        verdict.append(f" {plural(after.overflows, 'call')} would {still}overflow.", "red")
    return verdict


def explanations(comparison: BeforeAndAfter) -> Iterator[RenderableType]:
    """What each alternative changes and throws away, and how its bill comes about."""
    several, explained = len(comparison.alternatives) > 1, set[str]()
    for each in comparison.alternatives:
        on = f", on {title(each, comparison)}" if several else ""
        if each.steps is not None:
            yield heading(f"The cheapest plan that was found{on}")
            yield _steps(each, comparison)
        made = each.outcome.by_label.items()
        effects = {e: effect for e, effect in made if not (several and e.name == "switch-model")}
        if effects:
            yield heading(f"Changes{on}")
        for edit, effect in effects.items():
            yield paragraph(Text(clean(edit.label), "cyan"))
            yield hanging("    ", _effect(edit, effect, briefly=edit.label in explained))
            explained.add(edit.label)
        if each.outcome.bill.calls > len(each.outcome.own_calls):
            yield paragraph(_added(each))
        if (each.saving or 0) < 0 and each.outcome.bill.input < comparison.before.bill.input:
            yield heading(f"Why fewer tokens cost more{on}")
            yield paragraph(" ".join(_reasons(comparison.before, each.outcome)))


def _steps(each: Alternative, comparison: BeforeAndAfter) -> RenderableType:
    if not each.steps:
        return paragraph("No safe change, history setting or lifetime does better.")
    projected, unit = comparison.projected, per(comparison.projection.unit)
    rows = [
        [
            f"{number}. {step.edit.label}",
            money(projected(step.outcome, step.saving)),
            money(projected(step.outcome, step.outcome.cost_beside(comparison.before))),
            tokens(step.outcome.overflows),
            "lossy" if step.risk else "safe",
        ]
        for number, step in enumerate(each.steps, 1)
    ]
    return table(["Step", f"Saves {unit}", "Leaves", "Overflows", ""], rows)


def _effect(edit: Edit, effect: Effect, *, briefly: bool) -> Text:
    if not effect.account:
        return Text("It changes no call.")
    words = [clean(effect.account.words)]
    size = f"{tokens(abs(effect.removed))} {'fewer' if effect.removed > 0 else 'more'} input tokens"
    words.append(f"{plural(effect.changed, 'call')}{f', {size}' * bool(effect.removed)}.")
    if briefly:
        return Text(words[-1])
    if ratio := assumed_ratio(edit):
        words.append(f"Text is assumed to shrink {ratio:g} to 1.")
    return Text.assemble(" ".join(words), (f" {effect.risk}" if effect.risk else "", "yellow"))


def _added(each: Alternative) -> str:
    added = [call for call in each.outcome.calls if call.number < 0]
    models = clean(", ".join(sorted({call.model for call in added})))
    words = f"Added: {plural(len(added), 'call')} to {models}"
    cost = each.outcome.added_cost
    words += "." if cost is None else f", for {money(dollars(cost))}."
    if each.payback is not None:
        words += f" Each $1 of that saves {money(round(each.payback, 2))} elsewhere."
    return words


def _reasons(before: Evaluation, after: Evaluation) -> Iterator[str]:
    old, new = before.bill, after.bill
    if after.variant.model:
        yield f"The calls have the prices of {clean(after.variant.model)}."
    if new.input - new.read > old.input - old.read:
        yield (
            f"The cache serves {percent(new.hit_rate)} of the input, down from"
            f" {percent(old.hit_rate)}, so {tokens(new.input - new.read)} tokens are paid for in"
            f" full, up from {tokens(old.input - old.read)}."
        )
    if after.variant.caching and after.variant.has("history-window", "history-selective"):
        yield (
            "History that slides changes the start of every prompt, and a cache matches only from"
            " the start. --history batch:N cuts seldom, and keeps most of the hits."
        )
    if (premium := after.cache_money.premium - before.cache_money.premium) > 0:
        yield f"The premium on cache writes grows by {money(dollars(premium))}."
    if after.added_cost:
        yield f"The added calls cost {money(dollars(after.added_cost))}."
