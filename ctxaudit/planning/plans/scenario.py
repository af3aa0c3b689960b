"""The scenario file. `scenario.schema.json` describes each key."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog, Model
from ctxaudit.config import Settings
from ctxaudit.config.documents import Document, load_document
from ctxaudit.errors import UsageError
from ctxaudit.planning.plans.hardware import Hardware
from ctxaudit.trace import Gap

VERSION = 1
SCHEMA = Path(__file__).with_name("scenario.schema.json")
# A conversation is built in full, so its size is bounded.
MAX_CALLS = 2000
MAX_TOKENS = 20_000_000
MAX_CHUNKS = 20_000


@dataclass(frozen=True)
class Tools:
    count: int = 0
    tokens: int = 0
    used: int | None = None


@dataclass(frozen=True)
class PlannedRetrieval:
    chunks: int = 0
    chunk_tokens: int = 0
    corpus_tokens: int | None = None
    index_usd_per_month: float = 0


@dataclass(frozen=True)
class Agent:
    steps: int = 0
    call_tokens: int = 0
    result_tokens: int = 0


@dataclass(frozen=True)
class Scenario:
    model: str
    calls_per_day: float
    window: int | None = None
    margin: float = 0.05
    turns: int = 1
    seconds_between_turns: float = 30
    hit_rate: float | None = None
    sample: str | None = None
    system_tokens: int = 0
    memory_tokens: int = 0
    query_tokens: int = 0
    reply_tokens: int = 0
    output_limit: int | None = None
    tools: Tools = Tools()
    retrieval: PlannedRetrieval = PlannedRetrieval()
    agent: Agent = Agent()
    estimate_ratio: float | None = None
    hardware: Hardware | None = None

    @property
    def calls(self) -> int:
        """In one conversation."""
        return self.turns * (self.agent.steps + 1)

    @property
    def longest_reply(self) -> int:
        return max(self.reply_tokens, self.agent.call_tokens)

    def complaint_about(self, model: Model) -> str | None:
        """Why that model cannot write the replies."""
        if model.max_output and self.longest_reply > model.max_output:
            return (
                f"{model.name} writes at most {model.max_output:,} tokens, less than a reply of"
                f" {self.longest_reply:,}."
            )
        return None


_SECTIONS = {"tools": Tools, "retrieval": PlannedRetrieval, "agent": Agent, "hardware": Hardware}


def load_scenario(path: Path, settings: Settings) -> tuple[Scenario, Catalog]:
    """The scenario, and a catalog that has its prices."""
    document = load_document(path)
    document.refuse_newer_than(VERSION)
    document.validate(json.loads(SCHEMA.read_bytes()))
    values = (_sampled(document, settings) if "sample" in document.data else {}) | document.data
    del values["version"]
    if "model" not in values:
        raise document.error([], "the key 'model' is missing.")
    model = values["model"]
    if prices := values.pop("prices", None):
        described = {**settings.models.get(model, {}), "prices": prices}
        settings = replace(settings, models={**settings.models, model: described})
    catalog = Catalog(settings)
    if "window" not in values and (complaint := catalog.complaint_about(model)):
        raise document.error(["model"], complaint)
    sections = {key: kind(**values[key]) for key, kind in _SECTIONS.items() if key in values}
    scenario = Scenario(**values | sections)
    _check(scenario, document)
    _check_limits(scenario, document, catalog.model(model))
    return scenario, catalog


def _sampled(document: Document, settings: Settings) -> dict[str, Any]:
    """The sizes of the sample's last call. Its history is left to `turns`."""
    source = str(document.path.parent / document.data["sample"])
    try:
        trace = load([source], replace(settings, model=document.data.get("model"), strict=True))
    except UsageError as error:
        raise document.error(["sample"], f"sample: {error}") from None
    call = trace.calls[-1]
    if Gap.PROMPT in call.gaps:
        raise document.error(["sample"], "sample: it holds usage and no prompt.")
    zones = call.zones
    blocks = [*call.system, *(link.block for link in call.messages.since(call.messages.turn.depth))]
    chunks = sum(len(block.layout.chunks) for block in blocks if block.layout)
    values: dict[str, Any] = {
        "model": call.model,
        "system_tokens": zones.system + zones.unseen,
        "memory_tokens": zones.memory,
        "query_tokens": zones.query,
        "reply_tokens": call.output_tokens or 0,
        "output_limit": call.options.output_limit,
    }
    if call.tools:
        values["tools"] = {"count": len(call.tools), "tokens": zones.tools}
    if chunks:
        size = max(1, round(zones.retrieved / chunks))
        values["retrieval"] = {"chunks": chunks, "chunk_tokens": size}
    return values


def _check(scenario: Scenario, document: Document) -> None:
    tools, agent, retrieval = scenario.tools, scenario.agent, scenario.retrieval
    if (tools.used or 0) > tools.count:
        raise document.error(["tools", "used"], f"tools.used: there are only {tools.count}.")
    if scenario.output_limit and scenario.output_limit < scenario.longest_reply:
        message = f"output_limit: it is less than a reply of {scenario.longest_reply:,} tokens."
        raise document.error(["output_limit"], message)
    turn = scenario.query_tokens + scenario.reply_tokens + retrieval.chunks * retrieval.chunk_tokens
    turn += agent.steps * (agent.call_tokens + agent.result_tokens)
    for size, most, unit in (
        (scenario.calls, MAX_CALLS, "calls"),
        (scenario.turns * turn, MAX_TOKENS, "new tokens"),
        (scenario.turns * retrieval.chunks, MAX_CHUNKS, "chunks"),
    ):
        if size > most:
            message = f"a conversation has {size:,} {unit}, and a plan takes at most {most:,}."
            raise document.error(["turns"], message)


def _check_limits(scenario: Scenario, document: Document, model: Model) -> None:
    if complaint := scenario.complaint_about(model):
        is_answer = scenario.longest_reply == scenario.reply_tokens
        raise document.error(["reply_tokens"] if is_answer else ["agent", "call_tokens"], complaint)
    most = model.max_output
    if most and (scenario.output_limit or 0) > most and not model.clamps_output:
        message = f"output_limit: {model.name} allows at most {most:,}."
        raise document.error(["output_limit"], message)
