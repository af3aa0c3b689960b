"""Some models reject a signed thinking block once anything before it has changed."""

from ctxaudit.catalog import Catalog
from ctxaudit.trace import Call

CAUTION = (
    "The model rejects signed thinking once what precedes it changes, so a conversation that is"
    " edited midway must drop its thinking blocks."
)


def is_bound(call: Call, catalog: Catalog) -> bool:
    return bool(call.messages.tally.signed) and catalog.of(call).binds_thinking


def breaks_signature(old: Call, new: Call, catalog: Catalog) -> bool:
    if not is_bound(new, catalog):
        return False
    if (old.tools.digest, old.system.digest) != (new.tools.digest, new.system.digest):
        return True
    return new.messages.shared_with(old.messages).tally.signed < new.messages.tally.signed
