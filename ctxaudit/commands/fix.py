"""ctxaudit fix"""

from pathlib import Path
from typing import Annotated

from typer import Option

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
Everything = Annotated[bool, Option("--all", help="Show every diff, not one for each prompt.")]


def fix(
    paths: options.Paths,
    output: Output = None,
    unsafe: Unsafe = False,
    extract: Extract = False,
    everything: Everything = False,
    output_format: options.Format = options.TableFormat.TEXT,
    no_excerpts: options.NoExcerpts = False,
    select: options.Select = None,
    ignore: options.Ignore = None,
    rules: options.Rules = None,
    config: options.Config = None,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    jobs: options.Jobs = None,
) -> None:
    """Rewrite requests as your code should send them, and show the diff."""
    import json
    from tempfile import TemporaryDirectory

    from ctxaudit import config as configuration
    from ctxaudit import fixing
    from ctxaudit.reports import files, style
    from ctxaudit.reports.fixes import fix_data, fix_text

    if extract and not unsafe:
        raise UsageError("--extract loses content, so it needs --unsafe.")
    settings = configuration.load(
        config,
        excerpts=False if no_excerpts else None,
        select=options.names(select),
        ignore=options.names(ignore),
        rules=rules,
        model=model,
        input_format=input_format,
        tokenizer=tokenizer,
        strict=strict or None,
        jobs=jobs,
    )
    if output:
        files.check([output], paths)
    with TemporaryDirectory() as folder:
        fixed = fixing.fix(paths, settings, Path(folder), unsafe=unsafe, extract=extract)
        if output:
            files.write(output, fixed.lines(output.suffix))
    written = str(output) if output else None
    if output_format is options.TableFormat.JSON:
        data = fix_data(fixed, written, everything=everything, excerpts=settings.excerpts)
        style.emit(json.dumps(data, indent=2) + "\n")
    else:
        style.show(*fix_text(fixed, written, everything=everything, excerpts=settings.excerpts))
