import json
import subprocess

import pytest

from tests.review.trees import POLICY, prose, warnings

CLOCKED = f"It is {{{{ now }}}}.\n{POLICY}"


def test_what_an_agent_loads_on_every_call_is_counted(review):
    later = prose(300, 9)
    files = {
        "CLAUDE.md": f"{prose(10)}\n@docs/a.md and `@docs/c.md`\n```\n@docs/c.md\n```\n@AGENTS.md",
        "AGENTS.md": prose(10, 1),
        "docs/a.md": f"{prose(10, 2)}\n@../CLAUDE.md",
        "docs/c.md": later,
        "api/CLAUDE.md": later,
        ".claude/rules/always.md": prose(10, 3),
        ".claude/rules/api.md": f"---\npaths:\n  - api/**\n---\n{later}",
        ".claude/skills/ship/SKILL.md": f"---\nname: ship\ndescription: Ships it.\n---\n{later}",
        ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "x", "env": {"K": "s3cr3t"}}}}),
        ".cursor/rules/a.mdc": f"---\nglobs: *.ts\nalwaysApply: true\n---\n{prose(5, 4)}",
        ".cursor/rules/b.mdc": f"---\nglobs: *.ts\nalwaysApply: false\n---\n{later}",
    }
    report = review(files)
    claude, cursor = report["budgets"]
    loaded = {"CLAUDE.md", "AGENTS.md", "docs/a.md", ".claude/rules/always.md"}
    assert {each["file"] for each in claude["files"]} == loaded | {".claude/skills/ship/SKILL.md"}
    assert claude["input_tokens"] < 1000
    assert claude["not_counted"] == [
        "the tools of MCP servers (db)",
        "3 files loaded only on demand",
    ]
    assert [each["file"] for each in cursor["files"]] == [".cursor/rules/a.mdc"]
    assert "s3cr3t" not in json.dumps(report)


def test_a_session_writes_the_instructions_once_and_then_reads_them(review):
    [budget] = review({"CLAUDE.md": POLICY})["budgets"]
    worked = budget["input_tokens"] * (3.75 + 49 * 0.30) / 1e6
    assert budget["session_cost_usd"] == pytest.approx(worked, rel=0.03)


@pytest.mark.parametrize(("lines", "severity"), [(1, "info"), (30, "warning")])
def test_what_is_said_twice(review, lines, severity):
    files = {"CLAUDE.md": f"{POLICY}\n@more.md", "more.md": f"# More\n- {prose(lines)}"}
    [finding] = review(files)["findings"]
    assert (finding["rule"], finding["severity"]) == ("repeated-content", severity)
    assert [place["file"] for place in finding["locations"][:2]] == ["more.md", "CLAUDE.md"]


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("{# ctxaudit: ignore[dynamic-prefix] it runs weekly #}\n" + CLOCKED, 1),
        (CLOCKED.replace("\n", " {# ctxaudit: ignore #}\n", 1), 1),
        (CLOCKED + "\n{# ctxaudit: ignore-file[dynamic-prefix] #}", 1),
        ("{# ctxaudit: ignore[unbounded-history] #}\n" + CLOCKED, 0),
        ("{# ctxaudit: ignore[dynamic-prefix] #}\n\n" + CLOCKED, 0),
    ],
    ids=["above", "beside", "the file", "another rule", "too far"],
)
def test_a_comment_hides_a_finding_or_is_stale(review, text, hidden):
    report = review({"prompts/a.j2": text})
    assert (report["suppressed"], report["score"] == 100) == (hidden, hidden)
    assert len(report["stale_suppressions"]) == 1 - hidden


def test_a_baseline_knows_a_finding_that_has_moved(review, cli, plant):
    plant({"old.json": json.dumps(review({"prompts/a.j2": CLOCKED}))})
    report = review({"prompts/a.j2": f"Hello.\n{CLOCKED}"}, "--baseline", "old.json")
    assert (report["passed"], report["findings"][0]["status"]) == (True, "known")


def test_a_baseline_that_is_configured_for_logs_is_left_alone(review, cli, log):
    cli(
        "scan",
        log([{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}]),
        "-o",
        "b.json",
    )
    report = review(
        {"ctxaudit.yaml": "baseline: b.json\nmax_cost_increase: 5", "prompts/a.txt": POLICY}
    )
    assert (report["passed"], report["comparison"]) == (True, None)


def git(*arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def test_against_a_ref_only_what_is_new_fails(review, cli, plant):
    plant(
        {
            "prompts/old.j2": CLOCKED,
            "prompts/b.j2": '{% include "c.j2" %}',
            "prompts/c.j2": prose(130, 1),
        }
    )
    for command in "init", "add .", "commit -m first":
        git(*command.split())
    assert review({}, "--against", "HEAD")["passed"]
    report = review({"prompts/b.j2": '{{ now }}\n{% include "c.j2" %}'}, "--against", "HEAD")
    statuses = {finding["prompt"]: finding["status"] for finding in report["findings"]}
    assert statuses == {"prompts/old.j2": "known", "prompts/b.j2": "new"}
    assert report["comparison"]["cost_change_percent"] > 20
    unknown = cli("review", "--against", "nowhere")
    assert (unknown.status, "nowhere" in unknown.err) == (2, True)


def test_against_a_ref_fetches_nothing(cli, plant, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    for text in "You are a guide.", "You are a tutor.":
        plant({"prompts/a.j2": text})
        for command in "init", "add .", "commit -m next", "config uploadpack.allowFilter true":
            git(*command.split())
    git("clone", "--filter=blob:none", tmp_path.as_uri(), "partial")
    monkeypatch.chdir("partial")
    run = cli("review", "--against", "HEAD~1")
    assert (run.status, "this clone lacks prompts/a.j2" in run.err) == (2, True)


@pytest.mark.parametrize("name", ["text", "markdown", "sarif", "junit", "html"])
@pytest.mark.parametrize("files", [{}, {"prompts/a.j2": CLOCKED}, {"a.py": "tokens = len(t) / 4"}])
def test_every_format_prints_a_review(cli, plant, name, files):
    plant(files)
    done = cli("review", "--format", name, "--no-excerpts", "--fail-on", "warning")
    assert done.status == len(files)
    assert all(file in done.out for file in files)
    assert "It is" not in done.out


SOURCES = {
    "a template": ({"prompts/a.j2": f"You help.\n{{{{ t }}}}\n{POLICY}"}, ("prompts/a.j2", 2), ""),
    "code that cannot be traced": (
        {"a.py": 'def f(t):\n    return "Local time here: " + t\n', "rules.txt": POLICY},
        ("a.py", 2),
        "Local time here: ",
    ),
    "another application": ({"prompts/a.j2": prose(130, 5)}, None, ""),
}


@pytest.mark.parametrize(("files", "wanted", "label"), SOURCES.values(), ids=SOURCES)
def test_a_finding_in_a_log_is_traced_to_its_line(cli, plant, log, files, wanted, label):
    plant(files)
    systems = (f"You help.\n{label}2026-03-01 10:{n:02}:07\n{POLICY}" for n in range(9))
    calls = log(
        {"model": "gpt-4o", "messages": [{"role": "system", "content": s}]} for s in systems
    )
    report = cli("scan", calls, "--source", ".", "--format", "json", "-o", "out.sarif").json
    assert warnings(report)[0].startswith("dynamic-prefix")
    source = report["findings"][0]["source"]
    assert (source and (source["file"], source["line"])) == wanted
    result = json.loads((calls.parent / "out.sarif").read_text())["runs"][0]["results"][0]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri == (wanted[0] if wanted else "calls.jsonl")
