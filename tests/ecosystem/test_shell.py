import re
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from ctxaudit.commands import app
from ctxaudit.commands.jobs import JOBS

ROOT = Path(__file__).parents[2]


def test_version(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    run = cli("--version")
    assert (run.status, run.out) == (0, f"ctxaudit {version}\n")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sc", "scan"), ("scan --basel", "--baseline"), ("scan --fail-on w", "warning")],
)
def test_bash_completes(project, typed, offered):
    run = project.run(f"""
        eval "$(ctxaudit --show-completion)"
        COMP_WORDS=(ctxaudit {typed}) COMP_CWORD={len(typed.split())}
        _ctxaudit_completion ctxaudit
        echo "${{COMPREPLY[@]}}"
    """)
    assert run.stdout.split() == [offered]


@pytest.mark.parametrize(("typed", "offered"), [("sc", '"scan"'), ("scan cal", "_files")])
def test_zsh_is_told_what_to_offer(project, typed, offered):
    asked = {"_CTXAUDIT_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": f"ctxaudit {typed}"}
    assert offered in project.run("ctxaudit", **asked).stdout


def test_the_pre_commit_hook_takes_captures_and_fails_on_an_error(cli, log):
    hook, _ = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["calls.jsonl", "tests/bot.calls.jsonl", "data/train.jsonl", "recalls.jsonl"]
    assert [name for name in names if re.search(hook["files"], name)] == names[:2]

    program, *arguments = shlex.split(hook["entry"])
    request = {"model": "gpt-4", "max_tokens": 8192, "messages": [{"role": "user", "content": "?"}]}
    run = cli(*arguments, log([request]))
    assert program == "ctxaudit" and run.status == 1 and "context-overflow" in run.out


def test_the_review_hook_sees_the_whole_repository(cli, tmp_path):
    _, hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["bot.py", "src/bot.ts", "prompts/a.j2", "CLAUDE.md", ".cursorrules", "logo.png"]
    assert [name for name in names if re.search(hook["files"], name)] == names[:-1]

    (tmp_path / "size.py").write_text("tokens = len(text) // 4")
    run = cli(*shlex.split(hook["entry"])[1:], "--fail-on", "warning")
    assert not hook["pass_filenames"] and run.status == 1 and "size.py:1" in run.out


def test_help_lists_every_command_under_its_job(cli):
    listed = [name for commands in JOBS.values() for name in commands]
    assert sorted(listed) == sorted(get_command(app).commands)
    shown = cli("--help").out
    assert "Review before you ship:\n  review " in shown
