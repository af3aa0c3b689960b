"""What `verify` and the probes share: their options, and the run around an experiment."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Context, Exit, Option

from ctxaudit.commands import options
from ctxaudit.commands.options import amount, option
from ctxaudit.errors import UsageError

if TYPE_CHECKING:
    from ctxaudit.analysis.measured.file import SavedResults
    from ctxaudit.experiments.lab import Lab
    from ctxaudit.reports.experiments.run import Findings

T = TypeVar("T")

MAX_COST, CONCURRENCY, REPLIES, INTERRUPTED = 5.0, 8, Path("ctxaudit.replies"), 130

EndpointUrl = Annotated[
    str,
    Option("--endpoint", metavar="URL", help="The base URL, such as https://api.openai.com/v1."),
]
Sample = Annotated[int, Option("--sample", min=1, metavar="N", help="Calls to send.")]
JudgeModel = Annotated[
    str | None,
    Option("--judge-model", metavar="NAME", help="The model that judges. Default: the call's."),
]
SAVE = option("--save FILE", "Add the result to this file, for --results to read.", Path)
SENDING = [
    *option("--endpoint-model NAME", "Send this model's name in place of the log's."),
    *option("--api-key-env NAME", "The variable that holds the endpoint's key."),
    *amount("--max-cost USD", f"Never spend more than this. Default: {MAX_COST:g}."),
    *option("--dry-run", "Count the requests and their cost, and send nothing.", bool),
    *option("--requests FILE", "Write the requests that are, or would be, sent.", Path),
    *option("--replies FILE", f"Where replies are kept. Default: {REPLIES}.", Path),
    *option("--concurrency N", f"Requests at once. Default: {CONCURRENCY}.", int, min=1, max=100),
    *option("--seed N", "Draws another sample.", int),
    *option("--format", "How to print the result.", Literal["text", "json", "html"]),
    *option("-o --output FILE", "Also write the report, as .html or .json.", list[Path]),
    *options.NO_EXCERPTS,
    *options.CONFIG,
    *options.READING,
]


def conduct(
    context: Context,
    experiment: Callable[["Lab"], T],
    findings: Callable[["Lab", T], "Findings"],
    saved: Callable[["Lab", T], "SavedResults"] | None = None,
) -> None:
    from ctxaudit.analysis.measured.file import SavedResults
    from ctxaudit.reports import files, style
    from ctxaudit.reports.experiments import html, run, terminal
    from ctxaudit.reports.output import as_json, emit

    given, title = context.params, context.command_path
    save, requests = (given.get(name) and Path(given[name]) for name in ("save", "requests"))
    outputs = list(map(Path, given["output"] or ()))
    if any(output.suffix not in (".html", ".json") for output in outputs):
        raise UsageError("--output takes a name that ends in .html or .json.")
    earlier = SavedResults.read(save) if save and save.is_file() else SavedResults()
    with run.sending_progress() as advance:
        lab = _lab(context, [*outputs, *filter(None, (save, requests))], advance)
        try:
            result = experiment(lab)
        except KeyboardInterrupt:
            print("ctxaudit: stopped. The replies are kept: run it again.", file=sys.stderr)
            raise Exit(INTERRUPTED) from None
        finally:
            lab.sender.close()
    if requests:
        lines = (json.dumps({"request": each.body}) + "\n" for each in lab.sender.sent)
        files.write(requests, lines, private=True)
    if lab.is_dry:
        data, document = run.planned(title, lab)
    else:
        if save and saved:
            files.write(save, earlier.plus(saved(lab, result)).model_dump_json(indent=2) + "\n")
        data, document = run.reported(title, lab, findings(lab, result))
    for output in outputs:
        files.write(output, as_json(data) if output.suffix == ".json" else html.page(document))
    if given["format"] in ("json", "html"):
        emit(as_json(data) if given["format"] == "json" else html.page(document))
    else:
        style.show(*terminal.drawn(document))


def _lab(
    context: Context, written: list[Path], advance: Callable[[int, int, int], None] | None
) -> "Lab":
    from ctxaudit.catalog import Catalog
    from ctxaudit.commands.logs import replayed
    from ctxaudit.experiments.lab import Draw, Lab
    from ctxaudit.experiments.sending.endpoint import Endpoint
    from ctxaudit.experiments.sending.sender import Sender, SendOptions
    from ctxaudit.fixing import Requests
    from ctxaudit.reports import files

    given = context.params
    # Here --model is a change, and earlier results have no bearing on a new one.
    settings = replace(options.settings(context, model=None), results=None)
    paths = list(given["paths"])
    sending = SendOptions(
        Endpoint.parse(given["endpoint"], given["api_key_env"]),
        Path(given["replies"] or REPLIES),
        MAX_COST if given["max_cost"] is None else given["max_cost"],
        given["concurrency"] or CONCURRENCY,
        given["dry_run"],
        given["endpoint_model"],
    )
    # A file of results has been read as one by now, so it is no log, wherever it lies.
    saved = given.get("save") and Path(given["save"])
    files.check([p for p in written if not (p == saved and p.is_file())], paths, settings)
    if len({path.resolve() for path in (*written, sending.replies)}) <= len(written):
        raise UsageError(
            "--replies, --requests, --save and --output each need a file of their own."
        )
    sender = Sender(sending, Catalog(settings), advance)
    log = replayed(paths, settings)
    requests = Requests(paths, settings, log.trace, rebuilt=True)
    return Lab(log, requests, sender, Draw(given.get("sample", 0), given["seed"] or 0))
