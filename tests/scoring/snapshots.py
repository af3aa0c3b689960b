"""Small reports with round figures."""

from dataclasses import asdict

from ctxaudit.analysis.totals import Totals
from ctxaudit.config import Settings
from ctxaudit.scoring.baseline import Snapshot
from ctxaudit.scoring.comparison import compare


def totals(calls=100, cost=2.0, rejected=0, unpriced=0, sessions=10):
    """A served call has 1,000 tokens in, of which 250 are read, and 50 out. It costs `cost`."""
    served = calls - rejected
    tokens = 1000 * served, 250 * served, 0, 50 * served
    whole = None if cost is None else cost * (served - unpriced)
    return Totals(calls, sessions, rejected, unpriced, *tokens, whole, None if unpriced else cost)


def prompt(name="p", sketch=(), text=None, **figures):
    sums = totals(**figures)
    known = {"id": name, "models": [f"{name}-model"], "sketch": sketch, "totals": asdict(sums)}
    return known | {"zones": {"system": 800 * sums.served}, "fixed_text": text and asdict(text)}


def finding(rule="r", severity="warning", prompt="p", calls=10, saving=None, costly=False):
    named = {"rule": rule, "prompt": prompt, "severity": severity, "message": f"{rule} fired"}
    return named | {"calls": calls, "saving_usd": saving, "costly": costly}


def report(*prompts, whole=None, **fields):
    prompts = prompts or [prompt()]
    return {
        "schema_version": 1,
        "score": 90,
        "totals": asdict(whole) if whole else prompts[0]["totals"],
        "zones": prompts[0]["zones"],
        "projection": {"unit": "1,000 calls", "calls": 1000},
        "findings": [],
        "prompts": prompts,
        "counting": {"tokenizer": "estimate"},
        "price_date": "2026-01-01",
        "notes": [],
        "skipped": [],
    } | fields


def snapshot(*prompts, **fields):
    return Snapshot.model_validate(report(*prompts, **fields))


def compared(old, new, **settings):
    return compare(old, new, Settings(**settings))
