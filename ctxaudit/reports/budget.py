"""The budget of each prompt under review, in words."""

from collections.abc import Iterator

from ctxaudit.reports.figures import money, plural
from ctxaudit.reports.wording import some
from ctxaudit.results.model import ScanResult
from ctxaudit.review.budget import SESSION_CALLS, PromptBudget, SlotBudget

FEW = 5  # prompts, slots or files


def budget_lines(scan: ScanResult, verbose: bool) -> list[tuple[str, list[str]]]:
    """For each prompt, the largest first: a heading, and the facts under it."""
    every, limit = scan.budgets or (), None if verbose else FEW
    found = [(f"{each.prompt} ({each.model})", list(_facts(each, limit))) for each in every[:limit]]
    rest = len(every) - len(found)
    return [*found, (f"and {plural(rest, 'smaller prompt')}: see --verbose", [])] if rest else found


def _facts(budget: PromptBudget, limit: int | None) -> Iterator[str]:
    tools = f" ({budget.tool_tokens:,} of them tools)" * bool(budget.tool_tokens)
    if budget.kind == "instructions":
        session = f", {money(budget.session_cost_usd)} in a session of {SESSION_CALLS} calls"
        yield f"{budget.input_tokens:,} tokens{tools} on every call" + session * bool(
            budget.session_cost_usd
        )
    else:
        sizes = [
            f"{budget.fixed_tokens:,} fixed tokens{tools}",
            f"{budget.cacheable_tokens:,} cacheable",
        ]
        sizes += [f"{budget.room:,} left for the reply"] if budget.room is not None else []
        yield ", ".join(sizes) + (
            f" (limit {budget.output_limit:,})" if budget.output_limit else ""
        )
    if budget.files[1:]:
        yield "files: " + some((f"{each.file} {each.tokens:,}" for each in budget.files), limit)
    if budget.slots:
        yield "slots: " + some(dict.fromkeys(map(_slot, budget.slots)), limit)
    if budget.not_counted:
        yield f"not counted: {', '.join(budget.not_counted)}"


def _slot(slot: SlotBudget) -> str:
    size = f", {plural(slot.tokens, 'token')}" if slot.tokens is not None else ""
    return f"{slot.name} ({slot.holds}{size})"
