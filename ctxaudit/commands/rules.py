"""ctxaudit rules: list, show and test."""

from pathlib import Path
from typing import Annotated

import typer

from ctxaudit.commands import options
from ctxaudit.errors import UsageError

app = typer.Typer(help="List, explain and test rules.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
@options.takes(options.RULES, options.CONFIG)
def list_rules(context: typer.Context, output_format: options.Format = "text") -> None:
    """List the rules that a scan would run."""
    from ctxaudit.audit import CATEGORIES, selected_rules
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.rules import rule_data, rule_list

    settings = options.settings(context)
    chosen = selected_rules(settings)
    chosen = sorted(chosen, key=lambda rule: (CATEGORIES.index(rule.category), rule.id))
    if output_format == "json":
        emit(as_json({"rules": [rule_data(rule, settings) for rule in chosen]}))
    else:
        emit(rule_list(chosen))


@app.command()
@options.takes(options.OWN_RULES, options.CONFIG)
def show(
    context: typer.Context,
    rule_id: Annotated[str, typer.Argument(metavar="ID", help="A rule's id.")],
    output_format: options.Format = "text",
) -> None:
    """Explain a rule: what it finds, why, an example, the fix and its parameters."""
    from ctxaudit.audit.mistakes import unknown
    from ctxaudit.audit.rulebook import configured_rules
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.rules import rule_data, rule_text

    settings = options.settings(context)
    known = configured_rules(settings)
    if rule_id not in known:
        raise UsageError(unknown("rule", rule_id, known))
    rule = known[rule_id]
    is_json = output_format == "json"
    emit(as_json(rule_data(rule, settings)) if is_json else rule_text(rule, settings))


@app.command()
@options.takes(options.SELECT, options.CONFIG)
def test(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Your rules. Default: built-in and configured ones."),
    ] = None,
    output_format: options.Format = "text",
) -> None:
    """Check rules, and run each on its fixtures: fixtures/ID/fires* and near-miss*."""
    from ctxaudit.audit.fixtures import try_rules
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.rules import trials_data, trials_text

    settings = options.settings(context, rules=[folder] if folder else None, select=None)
    trials = trials_data(try_rules(settings, folder, options.names(context.params["select"])))
    emit(as_json(trials) if output_format == "json" else trials_text(trials))
    raise typer.Exit(1 if trials["failed"] else 0)
