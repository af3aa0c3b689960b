"""Which host's cache a call reached."""

from ctxaudit.catalog import Catalog
from ctxaudit.trace import Call


def has_moved(before: Call, call: Call, catalog: Catalog) -> bool:
    """Whether one model was served from two places. A log that does not say shows no move."""
    old, new = catalog.of(before), catalog.of(call)
    if old.name != new.name:
        return False
    places = (before.upstream, call.upstream), (before.host, call.host)
    if any(was and now and was != now for was, now in places):
        return True
    return before.model != call.model and old.host != new.host  # the route is in the name
