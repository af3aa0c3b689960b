"""ctxaudit rules: list, show and test."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from ctxaudit.commands import options
from ctxaudit.errors import UsageError

WIDTH = 80

rules = typer.Typer(
    help="List, explain and test rules.", no_args_is_help=True, rich_markup_mode=None
)


@rules.command("list")
def list_rules(
    output_format: options.Format = options.TableFormat.TEXT,
    select: options.Select = None,
    ignore: options.Ignore = None,
    folders: options.Rules = None,
    config: options.Config = None,
) -> None:
    """List the rules that a scan would run."""
    from ctxaudit import config as configuration
    from ctxaudit.audit import CATEGORIES, selected_rules
    from ctxaudit.reports.rules import rule_data

    settings = configuration.load(
        config, select=options.names(select), ignore=options.names(ignore), rules=folders
    )
    chosen = sorted(selected_rules(settings), key=lambda r: (CATEGORIES.index(r.category), r.id))
    if output_format is options.TableFormat.JSON:
        _print_json(rules=[rule_data(rule) for rule in chosen])
        return
    column = max((len(rule.id) for rule in chosen), default=0) + 4
    for category in dict.fromkeys(rule.category for rule in chosen):
        print(category)
        for rule in (rule for rule in chosen if rule.category == category):
            print(_hanging(f"  {rule.id}".ljust(column), rule.summary))


@rules.command()
def show(
    rule_id: Annotated[str, typer.Argument(metavar="ID", help="A rule's id.")],
    output_format: options.Format = options.TableFormat.TEXT,
    folders: options.Rules = None,
    config: options.Config = None,
) -> None:
    """Explain a rule: what it finds, why, an example, the fix and its parameters."""
    from ctxaudit import config as configuration
    from ctxaudit.audit.mistakes import unknown
    from ctxaudit.audit.rulebook import configured_rules
    from ctxaudit.reports.rules import rule_data, rule_text

    known = configured_rules(configuration.load(config, rules=folders))
    if rule_id not in known:
        raise UsageError(unknown("rule", rule_id, known))
    if output_format is options.TableFormat.JSON:
        _print_json(**rule_data(known[rule_id]))
    else:
        print(rule_text(known[rule_id], WIDTH))


@rules.command()
def test(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Your rules. Default: built-in and configured ones."),
    ] = None,
    output_format: options.Format = options.TableFormat.TEXT,
    select: options.Select = None,
    config: options.Config = None,
) -> None:
    """Check rules, and run each on its fixtures: fixtures/ID/fires* and near-miss*."""
    from ctxaudit import config as configuration
    from ctxaudit.audit.fixtures import try_rules

    settings = configuration.load(config, rules=[folder] if folder else None)
    tried = try_rules(settings, folder, options.names(select))
    outcomes = [(name, outcome) for name, found in tried.items() for outcome in found]
    failed = sum(outcome.failure is not None for _, outcome in outcomes)
    untested = [name for name, found in tried.items() if not found]
    if output_format is options.TableFormat.JSON:
        fixtures = [{"rule": n, "file": str(o.fixture), "failure": o.failure} for n, o in outcomes]
        _print_json(
            passed=len(outcomes) - failed, failed=failed, fixtures=fixtures, untested=untested
        )
    else:
        for name, outcome in outcomes:
            if outcome.failure:
                print(f"FAIL {name}: {outcome.fixture}: {outcome.failure}")
        for name in untested:
            print(f"{name} has no fixtures: add fixtures/{name}/fires.jsonl and near-miss.jsonl")
        print(f"Rules: {len(tried)}. Fixtures: {len(outcomes) - failed} passed, {failed} failed.")
    raise typer.Exit(1 if failed else 0)


def _hanging(head: str, text: str) -> str:
    return (
        textwrap.fill(text, WIDTH, initial_indent=head, subsequent_indent=" " * len(head))
        or head.rstrip()
    )


def _print_json(**fields: Any) -> None:
    print(json.dumps({"schema_version": 1, **fields}, indent=2))
