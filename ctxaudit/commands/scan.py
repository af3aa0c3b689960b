"""ctxaudit scan"""

import typer

from ctxaudit.commands import options


def scan(
    paths: options.Paths,
    output_format: options.Format = options.TableFormat.TEXT,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    calls_per_day: options.CallsPerDay = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    rules: options.Rules = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Audit logs: a score, findings with fixes, and what each fix saves."""
    import json

    from ctxaudit import config as configuration
    from ctxaudit.assembly import load
    from ctxaudit.audit import audit, selected_rules
    from ctxaudit.reports.data import report_data

    settings = configuration.load(
        config,
        model=model,
        input_format=input_format,
        tokenizer=tokenizer,
        strict=strict or None,
        calls_per_day=calls_per_day,
        select=options.names(select),
        ignore=options.names(ignore),
        rules=tuple(rules or ()),
        jobs=jobs,
        scheduler=scheduler,
    )
    chosen = selected_rules(settings)
    result = audit(load(paths, settings), chosen, settings)
    print(json.dumps(report_data(result), indent=2))
    raise typer.Exit(int(any(finding.severity == "error" for finding in result.findings)))
