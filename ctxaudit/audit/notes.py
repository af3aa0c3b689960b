"""The assumptions and the unknowns behind a report's figures, in words."""

from collections import Counter
from collections.abc import Iterator

from ctxaudit.assembly.calibration import is_fully_shown, logged_size
from ctxaudit.catalog import AS_OF
from ctxaudit.replay import Replay
from ctxaudit.trace import Gap


def notes(replay: Replay) -> Iterator[str]:
    calls = replay.trace.calls
    served = [call for call in calls if not call.rejected]

    def some(count: int) -> str:
        return f"{count:,} of {len(calls):,} calls" if count < len(calls) else "the log"

    price_date = replay.catalog.settings.price_date
    if price_date:
        yield f"Every call is priced as on {price_date}."
    if untimed := sum(call.time is None for call in calls):
        priced = "" if price_date else f", priced as on {AS_OF}"
        yield f"No timestamps in {some(untimed)}: file order, inside the cache's lifetime{priced}."
    unsized = [call for call in served if logged_size(call) is None]
    if unsized:
        estimated = {call.counted.method for call in unsized if not call.counted.exact}
        how = f"estimated ({', '.join(sorted(estimated))})" if estimated else "counted"
        yield f"No usage in {some(len(unsized))}: tokens are {how} and the cache is simulated."
    unlogged = (c for c in served if c.usage and c.usage.input and c.usage.read is None)
    if assumed := sum(replay.billed[call.number].read > 0 for call in unlogged):
        yield f"No cache figures in the usage of {some(assumed)}: their reads are simulated."
    if silent := sum(call.output_tokens is None for call in served):
        yield f"No replies in {some(silent)}: only input is priced."
    if partial := sum(not is_fully_shown(call) for call in unsized):
        yield f"Input is unseen in {some(partial)}, with no usage to size it: the cost is a floor."
    if rejected := len(calls) - len(served):
        yield f"Rejected calls cost nothing: {rejected:,}."
    if replay.trace.duplicates:
        yield f"Records merged into a call that was logged twice: {replay.trace.duplicates:,}."


def unpriced_models(replay: Replay) -> dict[str, int]:
    """The models with no known price, and their calls."""
    priced = zip(replay.trace.calls, replay.costs, strict=True)
    return dict(Counter(call.model for call, cost in priced if cost is None).most_common())


def cache_agreement(replay: Replay) -> tuple[float, float] | None:
    """The logged and the simulated hit rate, over the calls whose reads are logged."""
    size = logged = simulated = 0
    for call, tokens in zip(replay.trace.calls, replay.simulated, strict=True):
        if call.usage and call.usage.read is not None and Gap.PROMPT not in call.gaps:
            size += call.usage.input
            logged += call.usage.read
            simulated += tokens.read
    return (logged / size, simulated / size) if size and (logged or simulated) else None
