"""Which counter serves a model."""

from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from ctxaudit.catalog import Model
from ctxaudit.errors import UsageError, did_you_mean
from ctxaudit.tokens import claude_text, endpoint, templates
from ctxaudit.tokens.counter import Counter
from ctxaudit.tokens.encodings import ENCODINGS, TextCounter, encoder
from ctxaudit.tokens.framed import Frame, Framed
from ctxaudit.tokens.images import Flat
from ctxaudit.tokens.patterns import lookup
from ctxaudit.tokens.vendors import anthropic, google, openai, others

METHODS = ("auto", "estimate", "local", "ctok", "api", *ENCODINGS)
# The unpublished tokenizers that have an estimator here, and what counts them exactly.
ESTIMATED = dict.fromkeys(claude_text.GENERATIONS, "Anthropic's /v1/messages/count_tokens") | {
    "gemini": "Gemini's countTokens"
}

_NO_IMAGES = Flat(0)
_counters: dict[tuple[object, ...], Counter] = {}


def resolve(tokenizer: str) -> str:
    """The `tokenizer` setting, once it is known to work here."""
    if tokenizer.startswith("hf:"):
        templates.load(tokenizer.removeprefix("hf:"))
    elif tokenizer == "api":
        endpoint.client()
    elif tokenizer == "ctok" and not find_spec("ctok"):
        raise UsageError("--tokenizer ctok needs Python 3.12 or later")
    elif tokenizer not in METHODS:
        raise UsageError(
            f"unknown tokenizer {tokenizer!r}: use {', '.join(METHODS)} or hf:NAME."
            + did_you_mean(tokenizer, METHODS)
        )
    return tokenizer


@lru_cache(4096)
def counter_for(model: Model, api: str, tokenizer: str = "estimate") -> Counter:
    """The counter for a model on an API, given the `tokenizer` setting after `resolve`."""
    name, keeps = model.name, model.keeps_thinking
    vocabulary = _vocabulary(model, tokenizer)
    if vocabulary in claude_text.GENERATIONS:
        counter = _claude(model, vocabulary, reconstructed=tokenizer == "ctok")
        return _shared(endpoint.Asking, counter, name) if tokenizer == "api" else counter
    if vocabulary == "gemini":
        kind, frame, image = lookup(google.GENERATIONS, name)
        return _shared(kind, "gemini estimate", google.estimate, frame, image, keeps)
    if vocabulary.startswith("hf:"):
        text, frame = templates.text_counter(vocabulary[3:]), lookup(others.FRAMES, name)
        return _shared(templates.Templated, vocabulary, text, frame, _NO_IMAGES, keeps)
    text = encoder(vocabulary if vocabulary in ENCODINGS else "o200k_base")
    method = vocabulary if vocabulary in ENCODINGS else "estimate"
    if model.vendor != "openai" and model.tokenizer not in ENCODINGS:
        return _shared(Framed, method, text, lookup(others.FRAMES, name), _NO_IMAGES, keeps)
    frames = openai.RESPONSES if api == "openai-responses" else openai.CHAT
    family = name if model.vendor == "openai" else "gpt-4o"
    (framing, frame), image = lookup(frames, family), lookup(openai.IMAGES, family)
    return _shared(framing, method, text, frame, image, keeps, method == model.tokenizer)


def frame_for(model: Model, api: str) -> Frame:
    counter = counter_for(model, api)
    assert isinstance(counter, Framed)
    return counter.frame


def advice(model: Model, tokenizer: str) -> str | None:
    """A sentence on how to get a better count for a model, if there is a way."""
    own, used = model.tokenizer or "", _vocabulary(model, tokenizer)
    if used in claude_text.GENERATIONS and tokenizer not in ("ctok", "api"):
        offline = "" if find_spec("ctok") else " (Python 3.12 or later)"
        return f"For a closer count, use --tokenizer ctok{offline}, or api to ask Anthropic."
    if own.startswith("hf:") and not used:
        install = "" if templates.is_installed() else f"run {templates.INSTALL} and "
        return f"For the exact count, {install}use --tokenizer {own}."
    if not (model.known or used):
        return "If its weights are open, --tokenizer hf:NAME gives the exact count."
    return None


def exact_counter(tokenizer: str | None, model: str) -> str:
    """What an application can count a model's tokens with, in words."""
    if tokenizer and tokenizer.endswith("_base"):
        return f"tiktoken's {tokenizer}"
    return ESTIMATED.get(tokenizer or "", f"the tokenizer of {model}")


def rivals() -> dict[str, TextCounter]:
    """Counters of bare text, by the name of their tokenizer."""
    published = {name: encoder(name) for name in ENCODINGS}
    claude = {name: claude_text.estimator(name) for name in claude_text.GENERATIONS}
    return published | claude | {"gemini": google.estimate}


def _vocabulary(model: Model, tokenizer: str) -> str:
    """The one that the user named, or else the model's own if it is at hand."""
    if tokenizer in ENCODINGS or tokenizer.startswith("hf:"):
        return tokenizer
    own = model.tokenizer or ""
    if not own.startswith("hf:"):
        return own
    # By default only a folder that the user described: what a machine has cached must not matter.
    is_wanted = Path(own[3:]).is_absolute() if tokenizer == "auto" else tokenizer != "estimate"
    return own if is_wanted and templates.is_local(own[3:]) else ""


def _claude(model: Model, generation: str, *, reconstructed: bool) -> Counter:
    text = (claude_text.reconstruction if reconstructed else claude_text.estimator)(generation)
    method = "ctok" if reconstructed else "claude estimate"
    frame, image = lookup(anthropic.FRAMES, model.name), anthropic.IMAGES[generation]
    return _shared(anthropic.Claude, method, text, frame, image, model.keeps_thinking)


def _shared(kind: Callable[..., Counter], *settings: object) -> Counter:
    """Models that count alike share a counter, and so their blocks."""
    key = kind, *settings
    return _counters.get(key) or _counters.setdefault(key, kind(*settings))
