"""`ctxaudit record`: run a command and capture its calls."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ctxaudit.errors import UsageError
from ctxaudit.reports.figures import plural

if TYPE_CHECKING:
    from ctxaudit.capture import Tape


_calls = partial(plural, noun="call")


def record(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="The command to run, after --.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The JSONL file to write.")
    ] = Path("calls.jsonl"),
    append: Annotated[bool, typer.Option("--append", help="Add to an existing file.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing file.")
    ] = False,
) -> None:
    """Run a command and record its calls to OpenAI, Anthropic and Gemini."""
    from ctxaudit.capture import CannotRun, Tape, configured_upstreams, locate, run_recorded
    from ctxaudit.reports.output import check_name

    check_name(output)
    if append and overwrite:
        raise UsageError("pass either --append or --overwrite, not both.")
    upstreams = configured_upstreams()
    try:
        locate(command[0])
        tape = Tape(output, "append" if append else "overwrite" if overwrite else "refuse")
        with closing(tape):
            status = run_recorded(command, upstreams, tape)
    except CannotRun as error:
        _say(str(error))
        raise typer.Exit(error.status) from None

    _summarise(tape, output)
    raise typer.Exit(status or (2 if tape.unwritten else 0))


def _summarise(tape: "Tape", output: Path) -> None:
    if tape.recorded:
        failed = f" ({tape.failed:,} failed)" if tape.failed else ""
        _say(f"recorded {_calls(tape.recorded)}{failed} in {output}.")
    if tape.unreadable:
        _say(f"left out {_calls(tape.unreadable)} whose body could not be read as a JSON object.")
    if tape.unwritten:
        _say(f"could not write {_calls(len(tape.unwritten))} to {output}: {tape.unwritten[0]}.")
    if not (tape.recorded or tape.unreadable or tape.unwritten):
        _say(
            "no calls were recorded. The command's client must take its address from"
            " OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL: a base URL set in"
            " code, a mocked client or a container bypasses the recorder."
        )


def _say(message: str) -> None:
    print(f"ctxaudit: {message}", file=sys.stderr)
