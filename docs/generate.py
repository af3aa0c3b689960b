"""Writes rules.md and measures.md from the rules and the code: `python docs/generate.py`."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxaudit.analysis.hits import Hits
from ctxaudit.audit import CATEGORIES, Rule, all_rules
from ctxaudit.audit.mistakes import OF_THE_REMEDY
from ctxaudit.changes import CHANGES
from ctxaudit.config import Settings
from ctxaudit.measures import MEASURES
from ctxaudit.measures.introspection import measures_of
from ctxaudit.reports.rules import rule_data

NOTICE = "<!-- Written by docs/generate.py. Edit the rules or the docstrings, and run it. -->"
FIELD = re.compile(r"^    (\w+): (.+?)(?: = .+?)?(?:  # (.*))?$", re.MULTILINE)


def pages() -> dict[str, str]:
    written = {"rules.md": rules_page(), "measures.md": measures_page()}
    return {
        name: "\n\n".join([NOTICE, *filter(None, parts)]) + "\n" for name, parts in written.items()
    }


def rules_page() -> Iterator[str]:
    rules = sorted(
        all_rules(Settings()).values(), key=lambda r: (CATEGORIES.index(r.category), r.id)
    )
    yield "# Rules"
    yield (
        "`ctxaudit rules show ID` prints any of these. A fix that depends on the log is shown "
        "as it is worded for the rule's own fixture. Set parameters under `params` in "
        "ctxaudit.yaml. To add a rule, see [Writing rules](writing-rules.md)."
    )
    rows = ([f"[{r.id}](#{r.id})", r.category, ", ".join(r.when), plain(r.summary)] for r in rules)
    yield table(["Rule", "Category", "Severity", "Finds"], rows)
    for category in CATEGORIES:
        yield f"## {category.title()}"
        for rule in rules:
            yield from rule_section(rule) if rule.category == category else ()


def rule_section(rule: Rule) -> Iterator[str]:
    data = rule_data(rule, Settings())
    yield f"### {rule.id}"
    yield plain(f"{data['summary']} {data['why']}")
    yield data["example"] and f"```text\n{data['example']}\n```"
    facts = {
        "Fix, for example" if data["fix_is_example"] else "Fix": plain(data["fix"]),
        "Parameters": ", ".join(f"`{k}: {json.dumps(v)}`" for k, v in rule.params.items()),
        "Remedy": data["remedy"] and f"[`{data['remedy']}`](measures.md#changes)",
        "Silences": ", ".join(f"[{name}](#{name})" for name in rule.silences),
    }
    yield "\n".join(f"- **{name}:** {fact}" for name, fact in facts.items() if fact)


def measures_page() -> Iterator[str]:
    yield "# Measures"
    yield (
        "Look here for the names to use in a [rule](writing-rules.md). For example, "
        "`zones.tokens('system') > 2000` holds where a system prompt is over 2,000 tokens. Sizes "
        "are in tokens, and shares run from 0 to 1. Where a log cannot answer, the rule is "
        "reported as not checked. The [glossary](glossary.md) explains the words."
    )
    for name, holder in (MEASURES | OF_THE_REMEDY).items():
        yield from holder_section(name, holder, f"{name}.")
    yield from holder_section("Hits", Hits, "")
    yield from facts_section()
    yield "## Changes"
    yield "What a rule's `remedy` can name, in the order in which they combine."
    rows = (
        [
            f"`{name}({arguments(change.params.values())})`",
            plain(inspect.cleandoc(change.apply.__doc__ or "").split("\n\n")[0]),
            change.loses or ("With some arguments or calls." if change.risk else "None."),
        ]
        for name, change in CHANGES.items()
    )
    yield table(["Change", "What it does", "Risk"], rows)


def holder_section(title: str, holder: type, prefix: str) -> Iterator[str]:
    yield f"## {title}"
    yield plain(holder.__doc__ or "")
    rows = []
    for name, measure in measures_of(holder).items():
        called = (
            f"({arguments(measure.signature.parameters.values())})" if measure.signature else ""
        )
        titles = map(title_of, measure.facts)
        facts = "".join(f" with [{name}](#{name.replace(' ', '-')})" for name in titles)
        gives = f"[Hits](#hits){facts}. " if measure.returns is Hits else ""
        rows.append([f"`{prefix}{name}{called}`", gives + plain(measure.doc)])
    yield table(["Measure", "Meaning"], rows)


def facts_section() -> Iterator[str]:
    yield "## Facts"
    yield "What `worst` holds beside `tokens`, as in `results.over(5000).worst.tool`."
    measures = (each for group in MEASURES.values() for each in measures_of(group).values())
    for kind in dict.fromkeys(kind for measure in measures for kind in measure.facts):
        yield f"### {title_of(kind)}"
        fields = FIELD.findall(inspect.getsource(kind))
        yield table(["Fact", "Type", "Note"], ([f"`{n}`", f"`{t}`", note] for n, t, note in fields))


def title_of(facts: type) -> str:
    return " ".join(re.findall("[A-Z][^A-Z]*", facts.__name__)).lower()


def arguments(parameters: Iterable[inspect.Parameter]) -> str:
    return ", ".join(
        each.name if each.default is each.empty else f"{each.name}={each.default!r}"
        for each in parameters
    )


def plain(text: str) -> str:
    """On one line, with no tag that Markdown would hide."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [piece.replace("<", r"\<") for piece in pieces[::2]]
    return "`".join(pieces)


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    cells = (
        [cell.replace("|", r"\|") for cell in row] for row in [head, ["---"] * len(head), *rows]
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


if __name__ == "__main__":
    for name, page in pages().items():
        Path(__file__).with_name(name).write_text(page, encoding="utf-8")
