"""Logged usage that contradicts itself or the text gives way to the figure that fits both."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from ctxaudit.assembly.calibration import is_fully_shown
from ctxaudit.catalog import Catalog, Model, profile_of
from ctxaudit.trace import Call, Doubt, Gap, Kind, Usage, grouped

MIN_TOKENS = 200  # in smaller calls the framing outweighs the text
MIN_CACHED = 1000  # less may be a host's hidden prompt
FITS = 0.2  # a figure this close to our count agrees with the text
FAR = 1.4  # and one this many times larger or smaller does not
MULTIPLE_ERROR = 0.06
# Where only the text speaks against the usage, one fault must explain this many of a prompt's
# calls, and this share of those that are far from their text: a hidden prompt would not.
MIN_CALLS, MIN_SHARE = 3, 0.8
SHORT_REPLY = 50  # tokens: under this, our own count of a reply proves nothing
_WRITTEN = Kind.TEXT, Kind.TOOL_CALL

Mended = tuple[str, Usage]  # the fault, and the usage without it


def mend_usage(
    calls: list[Call], previous: Sequence[int | None], prompts: Sequence[str], catalog: Catalog
) -> None:
    """Sets `usage` to what is believed, and keeps what was logged as `doubt`."""
    odd = [number for number, call in enumerate(calls) if _is_odd(call)]
    doubted: dict[int, Call] = {}
    for numbers in grouped(odd, lambda n: (calls[n].model, prompts[n])).values():
        found = {}
        for number in numbers:
            call, before = calls[number], previous[number]
            earlier = None if before is None else calls[before].usage
            if call.usage and (mended := _mended(call, call.usage, earlier, catalog.of(call))):
                found[number] = call.usage, *mended
        faults = Counter(fault for _, fault, _ in found.values())
        # One size can be a multiple of its text by chance, where a gateway adds a hidden prompt.
        faults["multiplied"] = len(
            {u.input for u, fault, _ in found.values() if fault == "multiplied"}
        )
        for number, (logged, fault, believed) in found.items():
            is_common = faults[fault] >= MIN_CALLS and len(found) >= MIN_SHARE * len(numbers)
            if is_common or fault == "cache doubled" or _cached(logged) > logged.input:
                doubted[number] = calls[number]._replace(usage=believed, doubt=Doubt(fault, logged))
    for number, call in doubted.items():
        calls[number] = call
    _mend_outputs(calls)


def may_be_mended(call: Call) -> bool:
    """Whether it is, depends on the other calls of which this is true."""
    return _is_odd(call) or (understates_output(call) and not profile_of(call).agent)


def understates_output(call: Call) -> bool:
    """As where a stream's first event was logged, and not its last."""
    usage, reply = call.usage, call.reply
    if usage is None or usage.output is None or reply is None:
        return False
    if reply.tokens <= (limit := max(SHORT_REPLY, 5 * usage.output)):
        return False
    # A reply also holds what server tools returned, which is not billed as output.
    return sum(block.tokens for block in reply.blocks if block.kind in _WRITTEN) > limit


def _mend_outputs(calls: list[Call]) -> None:
    """A coding agent's transcript keeps its totals: its owner cannot mend it."""
    short = [n for n, call in enumerate(calls) if understates_output(call)]
    short = [number for number in short if not profile_of(calls[number]).agent]
    for number in short if len(short) >= MIN_CALLS else ():
        call = calls[number]
        if call.usage and call.reply and not call.doubt:
            believed = call.usage._replace(output=call.reply.tokens)
            calls[number] = call._replace(usage=believed, doubt=Doubt("output short", call.usage))


def _cached(usage: Usage) -> int:
    return (usage.read or 0) + (usage.write or 0)


def _is_odd(call: Call) -> bool:
    usage = call.usage
    if not (usage and usage.input) or usage.context or usage.projected or usage.is_share:
        return False
    if usage.read and usage.read == usage.write and usage.read <= usage.input < _cached(usage):
        return False  # a router that makes an explicit cache reads it in the same call
    if _cached(usage) > usage.input:
        return True
    own = call.own_tokens
    is_far = own >= MIN_TOKENS and not own / FAR < usage.input < own * FAR
    # A vendor's own agent has many tools, which at first can be as large as all that it shows.
    hides_tools = is_far and Gap.TOOLS in call.gaps and profile_of(call).subscription
    return is_far and not hides_tools and _shows_text(call)


def _shows_text(call: Call) -> bool:
    """Traces seldom say whether there were tools. Hidden ones can only add to the input."""
    return is_fully_shown(call._replace(gaps=call.gaps - {Gap.TOOLS}))


def _mended(call: Call, usage: Usage, earlier: Usage | None, model: Model) -> Mended | None:
    cached, own = _cached(usage), call.own_tokens

    def fits(tokens: int) -> bool:
        return own >= MIN_TOKENS and abs(tokens / own - 1) <= FITS and _shows_text(call)

    if cached > usage.input and fits(usage.input):
        return "cache doubled", _cached_within(usage)
    is_all_cached = abs(cached / usage.input - 1) < MULTIPLE_ERROR and cached <= usage.input
    if cached > usage.input or (fits(usage.input + cached) and not is_all_cached):
        return "cache left out", usage._replace(input=usage.input + cached)
    bare = usage.input - cached
    is_text = _caches_text(call, model) or bool(earlier and 0 < _cached(earlier) < cached)
    if cached >= MIN_CACHED and fits(bare) and model.tokenizer and is_text:
        # A reader adds the cache to an input that is too small to hold it.
        fault = "cache doubled" if cached > bare else "cache added"
        return fault, _cached_within(usage._replace(input=bare))
    if earlier and fits(usage.input - earlier.input):
        return "running total", _less(usage, earlier)
    times = round(usage.input / own)
    is_multiple = times > 1 and abs(usage.input / times / own - 1) <= MULTIPLE_ERROR
    figures = usage.input, usage.read or 0, usage.write or 0
    if is_multiple and not any(figure % times for figure in figures) and model.tokenizer:
        return "multiplied", _divided(usage, times, call.reply.tokens if call.reply else 0)
    return None


def _caches_text(call: Call, model: Model) -> bool:
    """Whether the cached tokens must be of the text, and not only of tools that the log hides."""
    repeated = call.system.tokens + call.messages.turn.tokens
    is_cacheable = repeated >= MIN_CACHED and (call.is_marked or not model.needs_markers)
    return is_cacheable or Gap.TOOLS not in call.gaps


def _cached_within(usage: Usage) -> Usage:
    """With its cache counts divided by the fewest times that they can have been added."""
    times = ceil(_cached(usage) / usage.input)
    return _divided(usage, max(1, times), usage.output or 0)._replace(input=usage.input)


def _divided(usage: Usage, times: int, reply_tokens: int) -> Usage:
    """The output is divided too, if the reply is closer to that."""
    cached = usage.read, usage.write, usage.long_write
    read, write, long_write = (n and n // times for n in cached)
    usage = usage._replace(
        input=usage.input // times, read=read, write=write, long_write=long_write
    )
    shown = (usage.output or 0) - (usage.reasoning or 0)
    if usage.output and usage.output % times == 0 and shown > reply_tokens * (1 + times) / 2 > 0:
        reasoning = usage.reasoning and usage.reasoning // times
        return usage._replace(output=usage.output // times, reasoning=reasoning)
    return usage


def _less(usage: Usage, earlier: Usage) -> Usage:
    def own(figure: str) -> int | None:
        now, then = getattr(usage, figure), getattr(earlier, figure)
        return int(now - then) if now and then and now >= then else now

    return usage._replace(
        input=usage.input - earlier.input,
        output=own("output"),
        read=own("read"),
        write=own("write"),
        long_write=own("long_write"),
        reasoning=own("reasoning"),
        cost=own("cost"),
    )
