"""The options that `whatif` and `plan` share, read into variants."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxaudit.catalog import Catalog
from ctxaudit.changes import CHANGES
from ctxaudit.changes.retrieval.wording import RATIOS
from ctxaudit.engine.search import cache_edits
from ctxaudit.engine.variant import Edit, Variant, edit
from ctxaudit.errors import UsageError, did_you_mean
from ctxaudit.planning.arguments import argument, named_edit

_IS_LONG = {"short": False, "5m": False, "30m": False, "long": True, "1h": True, "12h": True}

# The forms of each option's value. Each kind has its change, and the parameter for its number.
_FORMS: dict[str, dict[str, tuple[str, str]]] = {
    "--history": {
        f"{kind}:N": (f"history-{kind}", "turns")
        for kind in ("window", "batch", "summary", "selective")
    },
    "--tools": {"used": ("drop-unused-tools", ""), "deferred": ("defer-tools", "")},
    "--tool-results": {
        "cap:TOKENS": ("cap-results", "tokens"),
        "clear:N": ("clear-results", "keep"),
        "delegate[:RATIO]": ("delegate-results", "ratio"),
    },
    "--chunks": {
        "top:N": ("top-chunks", "count"),
        "fit": ("fit-chunks", ""),
        "floor:TOKENS": ("retrieval-floor", "tokens"),
    },
    "--compact": {f"{method}[:RATIO]": ("compact-chunks", "ratio") for method in RATIOS},
}


@dataclass(frozen=True)
class Choices:
    """Each field is the option of that name, as it was typed."""

    model: Sequence[str] = ()
    batch: bool = False
    window: int | None = None
    history: str | None = None
    tools: str | None = None
    tool_results: str | None = None
    chunks: str | None = None
    compact: str | None = None
    summary_model: str | None = None
    summary_ratio: float | None = None
    summary_tokens: int | None = None
    cache: str | None = None
    ttl: str | None = None
    change: Sequence[str] = ()
    best: bool = False
    fix: bool = False
    unsafe: bool = False

    def variants(self, catalog: Catalog, fixes: Sequence[Edit] = ()) -> list[Variant]:
        """One for each model. Raises `UsageError` for a value that makes no sense."""
        variant = Variant((*fixes, *self._edits()), caching=self.cache != "off")
        named = (each.remedy.params.get("model") for each in variant.edits)
        for name in (*self.model, self.summary_model, *named):
            if name is not None and (complaint := catalog.complaint_about(name)):
                raise UsageError(complaint)
        self.check(variant)
        if self.cache == "best":
            variant = variant.plus(*cache_edits(variant))
        switches = [edit(f"--model {m}", "switch-model", model=m) for m in self.model]
        return [variant.plus(switch) for switch in switches] or [variant]

    def read(self, option: str, value: str) -> Edit:
        """The edit for one of the options whose value is `kind` or `kind:number`."""
        kind, colon, given = value.partition(":")
        forms = {form.partition(":")[0].rstrip("["): form for form in _FORMS[option]}
        if kind not in forms:
            raise _unknown(option, kind, list(forms), list(forms.values()))
        change, parameter = _FORMS[option][forms[kind]]
        offered = {"model": self.summary_model, "method": kind}
        params: dict[str, object] = {
            k: v for k, v in offered.items() if k in CHANGES[change].params
        }
        if change == "history-summary":
            params |= {"ratio": self.summary_ratio, "summary_tokens": self.summary_tokens}
        if colon and not parameter:
            raise UsageError(f"{option} {value}: {kind} takes no number.")
        if colon or (parameter and parameter != "ratio"):
            name = forms[kind].partition(":")[2].rstrip("]")
            blamed = f"{option} {value}: write {forms[kind]}, where {name}"
            params[parameter] = argument(change, parameter, given, blamed)
        return edit(f"{option} {value}", change, **params)

    def histories(self, turns: int) -> list[Edit]:
        """For a search. Each keeps at least that many turns; given a cache, more can cost less."""
        values = f"batch:{turns}", f"batch:{2 * turns}", f"window:{turns}", f"summary:{turns}"
        return [self.read("--history", value) for value in values]

    def _edits(self) -> Iterator[Edit]:
        yield from map(named_edit, self.change)
        if self.batch:
            yield edit("--batch", "use-batch")
        if self.window:
            yield edit(f"--window {self.window}", "set-window", tokens=self.window)
        for option in _FORMS:
            if (value := getattr(self, option[2:].replace("-", "_"))) is not None:
                yield self.read(option, value)
        if self.ttl is not None:
            if self.ttl not in _IS_LONG:
                raise _unknown("--ttl", self.ttl, list(_IS_LONG), list(_IS_LONG))
            yield edit(f"--ttl {self.ttl}", "set-lifetime", long=_IS_LONG[self.ttl])

    def check(self, variant: Variant) -> None:
        if self.cache not in (None, "off", "best"):
            raise _unknown("--cache", self.cache or "", ["off", "best"], ["off", "best"])
        if self.unsafe and not self.fix:
            raise UsageError("--unsafe has no meaning without --fix.")
        if self.ttl and not variant.caching:
            raise UsageError("--ttl has no meaning with --cache off.")
        if self.summary_ratio is not None and not 1 < self.summary_ratio < math.inf:
            raise UsageError("--summary-ratio must be a number over 1.")
        if self.summary_ratio and self.summary_tokens:
            raise UsageError("give --summary-ratio or --summary-tokens, not both.")
        summarizes = self.best or variant.has("history-summary")
        if (self.summary_ratio or self.summary_tokens) and not summarizes:
            raise UsageError("a summary's size needs --history summary:N.")
        if self.summary_model and not (summarizes or variant.has("compact", "delegate")):
            raise UsageError(
                "--summary-model needs --history summary:N, --compact or --tool-results delegate."
            )


def _unknown(option: str, value: str, kinds: list[str], forms: list[str]) -> UsageError:
    choices = f"{', '.join(forms[:-1])} or {forms[-1]}"
    return UsageError(f"{option} takes {choices}, not {value!r}.{did_you_mean(value, kinds)}")
