"""Holds `ctxaudit count` against the usage in any logs, and prints the errors as a table.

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
from pathlib import Path
from statistics import median

from ctxaudit.assembly import load
from ctxaudit.assembly.calibration import MIN_TOKENS, is_fully_shown, logged_size
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.tokens import naive_counter
from ctxaudit.trace import Call, grouped

MIN_CALLS = 5


def request_of(call: Call) -> tuple[object, ...]:
    chains = call.tools, call.system, call.messages
    return call.model, call.host, call.api, call.options, *(chain.digest for chain in chains)


def errors(counts: list[int], calls: list[Call]) -> list[float]:
    return sorted(abs(n / logged_size(call) - 1) for n, call in zip(counts, calls, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--by-file", action="store_true")
    parser.add_argument("--tokenizer", default="estimate")
    arguments = parser.parse_args()
    settings = Settings(tokenizer=arguments.tokenizer)
    catalog, naive = Catalog(settings), naive_counter()
    scored = {
        request_of(call): call
        for call in load(arguments.paths, settings, calibrate=False).calls
        if (logged_size(call) or 0) >= MIN_TOKENS and is_fully_shown(call)
    }

    def group(call: Call) -> str:
        vendor = catalog.of(call).vendor or "other"
        name = f"{vendor}, {call.api}" if vendor == "openai" else vendor
        return f"{name}, {Path(call.file).name}" if arguments.by_file else name

    print("| Models | Calls | Exact | Median | 90th percentile | o200k_base alone | Length / 4 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, calls in sorted(grouped(scored.values(), group).items()):
        if len(calls) < MIN_CALLS:
            continue
        own = errors([call.input_tokens for call in calls], calls)
        rivals = [
            median(errors([naive(call)[rival] for call in calls], calls))
            for rival in ("o200k_base", "length / 4")
        ]
        figures = own.count(0) / len(own), median(own), own[len(own) * 9 // 10], *rivals
        print(f"| {name} | {len(calls):,} |", *(f"{figure:.1%} |" for figure in figures))


if __name__ == "__main__":
    main()
