"""The calls whose result is new every time."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ctxaudit.review.slots import Filler
from ctxaudit.review.values import Unknown, Value

_SOURCES = {
    Filler.DATE: r"date\.today|localdate|plainDateISO|(arrow|pendulum)\.today",
    Filler.CLOCK: r"\w+\.(utc)?now|(datetime|Timestamp)\.today|now|Now\.\w+"
    r"|time\.(time|time_ns|ctime|asctime|strftime|localtime|gmtime|monotonic)",
    Filler.ID: r"uuid[147]|uuid\.v[147]|uuidv4|randomUUID|nanoid|ulid|ULID|cuid|createId"
    r"|token_(hex|urlsafe)|Math\.random|random\.(random|getrandbits)|urandom|randomBytes",
    Filler.INPUT: r"input|chat_input|text_input|question|Prompt\.ask|(click|typer)\.prompt"
    r"|receive(_text|_json)?|recv|stdin\.read(line)?",
}
_CALLS = {filler: re.compile(rf"(^|\.)({names})$") for filler, names in _SOURCES.items()}
_NOW_IF_BARE = re.compile(r"(^|\.)(Date|moment|dayjs)(\.default)?$")
_DAY = re.compile(r"%-?[YymdBbAaFD]|(?i:yyyy)|MMM")
_MINUTE = re.compile(r"%-?[MSXTRcsfr]|mm|ss")


@lru_cache(4096)
def filler_of(path: str, has_arguments: bool) -> Filler | None:
    if _NOW_IF_BARE.search(path) and not has_arguments:
        return Filler.CLOCK
    return next((filler for filler, call in _CALLS.items() if call.search(path)), None)


def formatted(value: Value, formats: Iterable[str]) -> Value:
    """A clock that is written without its minutes is only a date."""
    is_a_day = any(_DAY.search(each) and not _MINUTE.search(each) for each in formats)
    return as_date(value) if is_a_day else value


def as_date(value: Value) -> Value:
    if isinstance(value, Unknown) and value.provenance.filler is Filler.CLOCK:
        return replace(
            value, provenance=value.provenance._replace(filler=Filler.DATE, by_name=False)
        )
    return value
