"""The list of commands in `--help`, by the job that each is for."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "Review before you ship": {
        "review": "Audit templates, source code and agent instructions, with no log.",
        "plan": "Budget and price an application that has no traffic yet.",
    },
    "Audit logs, and gate in CI": {
        "record": "Run a command, and capture its calls to models.",
        "scan": "Score a log, with findings, fixes and savings.",
        "diff": "Compare two logs or reports.",
        "spend": "Say where the money goes: by day, tenant, tool or cause.",
    },
    "Price a change, and check that it is safe": {
        "whatif": "Replay a log under a change, and compare the bills.",
        "fix": "Rewrite requests as your code should send them.",
        "verify": "Measure what a change does to the answers.",
        "probe": "Measure a model on your own prompts.",
    },
    "Look closer": {
        "demo": "Scan the bundled logs of an invented shop.",
        "inspect": "Show one request as the model gets it.",
        "count": "Count each call's tokens by zone.",
        "models": "Show limits, tokenizers, caches and prices.",
        "prices": "Download a newer price list.",
        "rules": "List, explain and test rules.",
    },
}


class CommandsByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), does) for name, does in commands.items()])
