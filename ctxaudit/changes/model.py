"""Sending the same calls to another model, on another tier, or into another window."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

from ctxaudit.analysis.history.summaries import condenses, on_cheaper_model
from ctxaudit.catalog import Model
from ctxaudit.changes.cache.markers import place_markers
from ctxaudit.changes.editor import Editor, in_groups
from ctxaudit.trace import Block, Call, Chain, Count, Gap, Kind, Options, Usage

# Two tokenizers are compared on the start of this many texts.
SAMPLE_TEXTS = 100
SAMPLE_LENGTH = 2000
# Calibration within this share mends an estimator's error. Beyond it, it tells of the log.
ESTIMATOR_ERROR = 0.2


def gains_markers(old: Model, new: Model) -> bool:
    """Whether the new model caches only what is marked, and the old one needed no such marks."""
    return new.needs_markers and new.cache_family != old.cache_family


def switch(calls: Sequence[Call], editor: Editor, model: str) -> list[Call]:
    """Send the calls to another model, with its tokenizer, cache, window and prices."""
    new = editor.catalog.model(model)

    def switched(alike: list[Call]) -> list[Call]:
        old = editor.catalog.of(alike[0])
        if model == alike[0].model or (new.name == old.name and not new.host):
            return alike
        moved = list(map(_Mover(alike, editor, model).moved, alike))
        return place_markers(moved, editor) if gains_markers(old, new) else moved

    return in_groups(calls, lambda call: (call.model, call.host, call.api), switched)


def cheapen_summaries(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Have the vendor's small model write the summaries of conversations."""
    moved = [on_cheaper_model(call, editor.catalog) if condenses(call) else call for call in calls]
    for old, new in zip(calls, moved, strict=True):
        if new is not old:
            editor.note("model", new.model)
    return moved


def use_batch(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send the calls through the provider's batch API."""
    return [call._replace(options=call.options._replace(tier="batch")) for call in calls]


def set_window(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Hold the calls to a window of that many tokens."""
    return [call._replace(window=tokens) for call in calls]


class _Mover:
    """For calls that share a model, a host and an API."""

    def __init__(self, calls: Sequence[Call], editor: Editor, name: str) -> None:
        first, self._editor = calls[0], editor
        old, self._model = editor.catalog.of(first), editor.catalog.model(name)
        self._same_vendor = old.vendor == self._model.vendor
        self._region = "regional" if old.pinned and not self._model.host else None
        self._same_cache = old.cache_family == self._model.cache_family
        self._name, self._api = name, first.api if self._same_vendor else self._model.api
        self._old_counter = editor.counter(first)
        self._counter = editor.counter(first._replace(model=name, host="", api=self._api))
        self._has_tier = cache(lambda tier: bool(editor.catalog.tariff(name, tier=tier)))
        self._ratio = self._text_ratio(calls)
        self._blocks: dict[Block, Block] = {}
        self._recounted = editor.rewriter(self._recount, keep_markers=False)

    def moved(self, call: Call) -> Call:
        tools, system, messages = map(self._recounted, call.chains)
        moved = call._replace(
            model=self._name,
            host="",
            api=self._api,
            window=None,
            tools=tools,
            system=system,
            messages=messages,
            options=self._options(call.options),
            reply=call.reply and call.reply._replace(tokens=self._scaled(call.reply.tokens)),
            usage=call.usage and self._usage(call.usage),
        )
        if Gap.PROMPT in call.gaps:
            return moved
        if call.counted.unseen_head and not self._same_cache:
            moved = moved._replace(gaps=call.gaps | {Gap.MARKERS})  # hidden text can be marked too
        return moved._replace(counted=self._count(call, moved))

    def _text_ratio(self, calls: Sequence[Call]) -> float:
        """New tokens to old ones, for what the log bills and does not show."""
        blocks = (
            block
            for call in calls
            for block in (*(call.reply.blocks if call.reply else ()), *_last_blocks(call))
            if block.kind in (Kind.TEXT, Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.DOCUMENT)
        )
        sample = "\n".join(block.text[:SAMPLE_LENGTH] for block in islice(blocks, SAMPLE_TEXTS))
        old = self._old_counter.text(sample) if sample else 0
        return self._counter.text(sample) / old if old else 1.0

    def _scaled(self, tokens: int) -> int:
        return round(tokens * self._ratio)

    def _recount(self, link: Chain) -> list[Block]:
        block = link.block
        if block not in self._blocks:
            same = self._counter is self._old_counter
            tokens = block.tokens if same else self._counter.part(block.part)
            marker = block.marker if self._same_cache else None
            self._blocks[block] = block._replace(tokens=tokens, marker=marker)
        return [self._blocks[block]]

    def _count(self, call: Call, moved: Call) -> Count:
        old, new = call.counted, self._counter.call(moved)
        if self._counter is self._old_counter:
            return old
        was_error = new.method != old.method and abs(old.scale - 1) < ESTIMATOR_ERROR
        return new._replace(
            scale=1.0 if was_error and not old.exact else old.scale,
            unseen_head=self._scaled(old.unseen_head),
            unseen_tail=self._scaled(old.unseen_tail),
        )

    def _options(self, options: Options) -> Options:
        limit, most = options.output_limit, self._model.max_output
        options = options._replace(output_limit=limit and min(limit, most or limit))
        region = (options.region or self._region) if self._same_vendor else None
        is_offered = self._same_vendor and self._has_tier(options.tier)
        tier = options.tier if is_offered or options.tier == "batch" else None
        options = options._replace(region=region, tier=tier)
        if not self._same_cache:
            options = options._replace(auto_marker=None, cache_lifetime=None, explicit_cache=False)
        return options

    def _usage(self, usage: Usage) -> Usage:
        """Its cache figures matter only where there is no prompt to replay."""
        if usage.output and usage.reasoning and not self._model.reasons:
            usage = usage._replace(output=max(0, usage.output - usage.reasoning), reasoning=0)
        terms = self._model.cache
        usage = usage._replace(output=usage.output and self._scaled(usage.output))
        if terms is None or usage.input < terms.minimum:
            return usage._replace(read=0, write=0, long_write=0)
        return usage if terms.max_markers else usage._replace(write=0, long_write=0)


def _last_blocks(call: Call) -> list[Block]:
    return [chain.block for chain in (call.system, call.messages) if chain]
