"""Holds `ctxaudit count` against the usage in any logs, and prints the errors as tables.

    python benchmarks/accuracy/measure.py [--by-file] [--tokenizer METHOD] PATH...

A call is scored if it was billed 200 tokens or more and the log shows all of its input. Equal
requests are scored once. The figures in docs/accuracy.md come from the HTTP cassettes of these
projects' test suites, which are not kept here:

MIT: 0xPlaygrounds/rig, Mirascope/mirascope, activeagents/activeagent, anthropics/anthropic-sdk-go,
crewAIInc/crewAI, langchain-ai/langchain-aws, pydantic/logfire, pydantic/pydantic-ai,
tidyverse/ellmer, tmc/langchaingo.
Apache-2.0: maruel/genai, open-telemetry/opentelemetry-python-contrib, simonw/llm,
simonw/llm-anthropic, simonw/llm-gemini, traceloop/openllmetry.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import TypeVar

from ctxaudit.assembly import load
from ctxaudit.assembly.calibration import MIN_TOKENS, is_fully_shown, logged_size
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.replay import simulate
from ctxaudit.tokens import naive_counter
from ctxaudit.trace import Call, grouped

MIN_CALLS = 5
MIN_CACHED = 1024
FAMILIES = {
    "anthropic": "Claude",
    "deepseek": "DeepSeek",
    "google": "Gemini and Gemma",
    "meta": "Llama",
    "mistral": "Mistral",
    "qwen": "Qwen",
}

T = TypeVar("T")


def is_scored(call: Call, least: int) -> bool:
    return (logged_size(call) or 0) >= least and is_fully_shown(call)


def large_groups(items: Iterable[T], key: Callable[[T], str]) -> list[tuple[str, list[T]]]:
    return sorted(item for item in grouped(items, key).items() if len(item[1]) >= MIN_CALLS)


def distinct(calls: Iterable[Call]) -> list[Call]:
    """One of each request that has usage."""

    def request(call: Call) -> tuple[object, ...]:
        return call.model, call.host, call.api, call.options, *(c.digest for c in call.chains)

    return list({request(call): call for call in calls if logged_size(call)}.values())


def family(call: Call, catalog: Catalog) -> str:
    model = catalog.of(call)
    if model.name.startswith("gpt-oss"):
        return "gpt-oss"
    if model.vendor == "openai":
        return f"OpenAI, {'Responses' if call.api == 'openai-responses' else 'Chat Completions'}"
    return FAMILIES.get(model.vendor, "Other models")


def spread(errors: list[float]) -> str:
    """Three cells: the share that is exact, the median and the 90th percentile."""
    ranked = sorted(errors)
    exact, high = ranked.count(0) / len(ranked), ranked[len(ranked) * 9 // 10]
    return f"{exact:.0%} | {median(ranked):.1%} | {high:.1%} |"


def errors(counts: list[int], calls: list[Call]) -> list[float]:
    return [abs(n / logged_size(call) - 1) for n, call in zip(counts, calls, strict=True)]


def print_counts(calls: Sequence[Call], group: Callable[[Call], str]) -> None:
    naive = naive_counter()
    scored = [call for call in distinct(calls) if is_scored(call, MIN_TOKENS)]
    print("| Models | Calls | Exact | Median | 90th percentile | o200k_base alone | Length / 4 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, members in large_groups(scored, group):
        own = errors([call.input_tokens for call in members], members)
        rivals = [
            median(errors([naive(call)[rival] for call in members], members))
            for rival in ("o200k_base", "length / 4")
        ]
        print(f"| {name} | {len(members):,} |", spread(own), *(f"{e:.1%} |" for e in rivals))


def print_cache(calls: Sequence[Call], group: Callable[[Call], str], catalog: Catalog) -> None:
    simulated = simulate(calls, catalog)
    scored = (
        call
        for call in calls
        if is_scored(call, MIN_CACHED) and call.previous is not None and call.usage.read is not None
    )
    print("| Models | Follow-up calls | Within 10 points | Simulated higher | Simulated lower |")
    print("|---|--:|--:|--:|--:|")
    for name, members in large_groups(scored, group):
        gaps = [
            simulated[call.number].read / call.input_tokens - call.usage.read / call.usage.input
            for call in members
        ]
        higher, lower = sum(gap > 0.1 for gap in gaps), sum(gap < -0.1 for gap in gaps)
        print(f"| {name} | {len(gaps):,} | {len(gaps) - higher - lower} | {higher} | {lower} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--by-file", action="store_true")
    parser.add_argument("--tokenizer", default="estimate")
    arguments = parser.parse_args()
    settings = Settings(tokenizer=arguments.tokenizer)
    catalog = Catalog(settings)

    def group(call: Call) -> str:
        name = family(call, catalog)
        return f"{name}, {Path(call.file).name}" if arguments.by_file else name

    calls = load(arguments.paths, settings, calibrate=False).calls
    print_counts(calls, group)
    print()
    print_cache(calls, group, catalog)


if __name__ == "__main__":
    main()
