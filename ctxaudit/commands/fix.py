"""ctxaudit fix"""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from ctxaudit.commands import options
from ctxaudit.errors import UsageError

Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write the requests here, as JSONL."),
]
Unsafe = Annotated[bool, Option("--unsafe", help="Also make the changes that lose content.")]
Extract = Annotated[
    bool,
    Option("--extract", help="With --unsafe: keep only the sentences of a chunk that matter."),
]


@options.takes(options.NO_EXCERPTS, options.RULES, options.RESULTS, options.LOGS)
def fix(
    context: Context,
    paths: options.Paths,
    output: Output = None,
    unsafe: Unsafe = False,
    extract: Extract = False,
    verbose: options.Verbose = False,
    output_format: options.Format = "text",
) -> None:
    """Rewrite requests as your code should send them, and show the diff."""
    from ctxaudit.commands.logs import replayed
    from ctxaudit.fixing import Requests, plan_fix, write_log
    from ctxaudit.reports import files, style
    from ctxaudit.reports.fixes import fix_data, fix_text
    from ctxaudit.reports.output import as_json, emit

    if extract and not unsafe:
        raise UsageError("--extract loses content, so it needs --unsafe.")
    settings = options.settings(context)
    if output:
        files.check([output], paths, settings)
    log = replayed(paths, settings)
    requests = Requests(paths, settings, log.trace)
    fixed = plan_fix(log, requests, unsafe=unsafe, extract=extract)
    if output:
        files.write(output, write_log(log, requests, fixed.evaluation, output.suffix), private=True)
    written = str(output) if output else None
    if output_format == "json":
        emit(as_json(fix_data(fixed, written, verbose=verbose, excerpts=settings.excerpts)))
    else:
        style.show(*fix_text(fixed, written, verbose=verbose, excerpts=settings.excerpts))
