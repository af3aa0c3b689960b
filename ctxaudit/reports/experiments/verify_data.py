"""The JSON of `ctxaudit verify`."""

from typing import Any

from ctxaudit.excerpts import clean, snippet
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.sending.answer import Answer
from ctxaudit.experiments.trials import ReplyPair
from ctxaudit.experiments.verdict import Billed, Conclusion
from ctxaudit.experiments.verify import Verification
from ctxaudit.replay import dollars
from ctxaudit.reports.experiments.run import EXCERPT, interval_data


def verification_data(lab: Lab, result: Verification) -> dict[str, Any]:
    excerpts = lab.log.catalog.settings.excerpts
    arms = [_arm(arm, excerpts) for arm in result.arms]
    data = {"grader": clean(result.grader.name), "margin": result.margin, "arms": arms}
    if result.tried is None:
        return data
    search = [
        {"change": clean(each.trial.arm.label), "kept": is_kept, **_figures(each)}
        for each, is_kept in result.tried
    ]
    best = next((arm["change"] for arm in arms if arm["verdict"] == "safe"), None)
    return data | {"best": best, "search": search}


def shown(answer: Answer) -> str:
    if not answer.is_answered:
        return snippet(f"({answer.fate}) {answer.error}", EXCERPT)
    return snippet(answer.said, EXCERPT) or "(an empty reply)"


def _arm(arm: Conclusion, excerpts: bool) -> dict[str, Any]:
    unchanged, changed = map(_billed, arm.billed)
    return {
        "change": clean(arm.trial.arm.label),
        **_figures(arm),
        "margin": arm.bar,
        "calls_needed": arm.calls_needed,
        "doubts": list(map(clean, arm.doubts)),
        "touched": len(arm.trial.touched),
        "rejected": len(arm.rejections),
        "ungraded": arm.problems.total(),
        "saving_usd": dollars(arm.trial.evaluation.saving),
        "billed": {"unchanged": unchanged, "changed": changed},
        "by_prompt": [{"prompt": clean(part.name), **_figures(part)} for part in arm.by_prompt],
        "by_length": [{"length": part.name, **_figures(part)} for part in arm.by_length],
        "worst": [_pair(pair, excerpts) for pair in arm.worst],
    }


def _figures(each: Conclusion) -> dict[str, Any]:
    scores = each.scores
    return {
        "verdict": each.verdict,
        "difference": interval_data(each.difference),
        "calls": each.summary.calls,
        "sessions": each.summary.sessions,
        "scores": scores and {"unchanged": scores[0], "changed": scores[1]},
    }


def _billed(billed: Billed) -> dict[str, float | None]:
    return {
        "input_tokens": billed.input,
        "output_tokens": billed.output,
        "cost_usd": dollars(billed.cost),
        "latency_seconds": billed.seconds,
    }


def _pair(pair: ReplyPair, excerpts: bool) -> dict[str, Any]:
    texts = {
        "question": snippet(pair.control.question, EXCERPT),
        "unchanged": shown(pair.control.reply),
        "changed": shown(pair.reply),
    }
    where = {"file": clean(pair.call.file), "line": pair.call.line}
    return where | (texts if excerpts else dict.fromkeys(texts))
