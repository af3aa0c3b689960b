"""Calls with round sizes, on models with round prices, so that a bill can be worked out on paper.

A token costs 10 as input, 50 as output, 1 to read, 12 to write and 20 to write for an hour.
"""

from dataclasses import replace
from functools import cache

from ctxaudit.analysis.log import Log
from ctxaudit.catalog import CacheTerms, Catalog, Model, Rates
from ctxaudit.changes import Change, Remedy
from ctxaudit.config import Settings
from ctxaudit.engine import Edit
from ctxaudit.replay import Replay
from ctxaudit.trace import EMPTY, Block, Call, Gap, Kind, Links, Part, Reply, Trace, digest

RATES = Rates(input=10, output=50, read=1, write=12, long_write=20)
DOUBLE = Rates(*(2 * rate for rate in RATES))
TARIFFS = {  # by tier, or else by model
    "priority": ((0, DOUBLE),),
    "flex": (),
    "cheap": ((0, Rates(1, 5, 1, 1, 1)),),
    "stepped": ((1000, DOUBLE), (0, RATES)),
    "unpriced": (),
    "unpriced-auto": (),
}

_KEYED = {"cache_key": "tools", "effort": "system", "tool_choice": "messages"}
_AUTO = CacheTerms("gpt", minimum=100, lifetime=600, settings=_KEYED)
_MARKED = CacheTerms("claude", 100, 300, matching="markers", max_markers=3, look_back=3)
_MODELS = [
    *map(Model, ["plain", "cheap", "stepped", "unpriced"]),
    Model("small", window=1000),
    Model("clamping", window=1000, clamps_output=True),
    Model("binding", binds_thinking=True),
    Model("auto", cache=_AUTO),
    Model("unpriced-auto", cache=_AUTO),
    Model("coarse", cache=replace(_AUTO, step=64)),
    Model("holding", cache=replace(_AUTO, holdback=50)),
    Model("whole", cache=replace(_AUTO, matching="requests")),
    Model("instructed", cache=_AUTO, caches_instructions=False),
    Model("marked", cache=_MARKED),
    Model("capped", cache=replace(_MARKED, maximum=500)),
    Model("minding", cache=replace(_MARKED, minds_images=True, minds_thinking=True)),
    Model("stripping", cache=replace(_MARKED, minds_thinking=True), keeps_thinking=False),
    Model("ends", cache=replace(_MARKED, matching="messages", lifetime=1800)),
]
MODELS = {model.name: model for model in _MODELS}

REJECTED = Reply(error="overloaded")
NO_PROMPT = frozenset({Gap.PROMPT})


class PaperCatalog(Catalog):
    def model(self, name, host=""):
        return MODELS[name]

    def tariff(self, name, host="", tier=None, region=None, when=None):
        return TARIFFS.get(tier or name, ((0, RATES),))


CATALOG = PaperCatalog(Settings())
_LINKS = Links()


@cache
def block(tokens, text="", role="user", kind=Kind.TEXT, **fields):
    """Blocks of one size, text and role are the same to a cache."""
    key = digest(role, text, str(tokens))
    given = Part(kind, role, opens=True)
    part = {name: getattr(given, name) for name in Part.__match_args__ if name != "text"}
    known = {"digest": key, "meaning": key, "opening": key, "length": len(text), "layout": None}
    return Block(**part | known | {"observed": False} | fields, stored=text, tokens=tokens)


def system(tokens, text="", **fields):
    return block(tokens, text, "system", **fields)


def tool(tokens, text="", **fields):
    return block(tokens, text, "", Kind.TOOL, **fields)


def answer(tokens, text="", **fields):
    return block(tokens, text, "assistant", **fields)


def call(model, *blocks, prompt="p", **fields):
    """Each block goes to the section of its role. A number is a user's message of that size."""
    sections = {"tools": [], "system": [], "messages": []}
    for each in blocks:
        each = block(each) if isinstance(each, int) else each
        sections[{"": "tools", "system": "system"}.get(each.role, "messages")].append(each)
    chains = {name: _LINKS.extend(EMPTY, found) for name, found in sections.items()}
    return Call("log", 1, "anthropic", model, prompt=prompt, **chains, **fields)


def numbered(calls):
    return [each._replace(number=number) for number, each in enumerate(calls)]


def log_of(*calls, catalog=CATALOG):
    return Log(Replay(Trace(numbered(calls)), catalog))


def remedy(function, name="cap-results", risk="", only=None, **params):
    """A stand-in for the change of that name: `function` takes a call, and gives calls for it."""
    change = Change(name, "", "", risk)
    vars(change)["apply"] = lambda calls, editor, **_: [new for c in calls for new in function(c)]
    return Remedy(change, params, only)


def swapping(old, new, name="cap-results", **options):
    """A remedy that puts one block, or a user's message of one size, in the place of another."""
    old, new = (block(each) if isinstance(each, int) else each for each in (old, new))

    def swap(was):
        blocks = [new if each is old else each for chain in was.chains for each in chain]
        now = call(was.model, *blocks)
        return [was._replace(tools=now.tools, system=now.system, messages=now.messages)]

    return remedy(swap, name, swaps=(old.digest, new.digest, new.marker), **options)


def made(remedy, **fields):
    return Edit("label", remedy, **fields)
