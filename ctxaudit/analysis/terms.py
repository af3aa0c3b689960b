"""The words of a call's own API, for a fix."""

from typing import Any

from ctxaudit.apis import APIS
from ctxaudit.catalog import Catalog
from ctxaudit.trace import Call


def terms_of(call: Call, catalog: Catalog) -> dict[str, Any]:
    api, cache = APIS[call.api], catalog.of(call).cache
    terms = {"name": api.name, **vars(api.terms)}
    is_apart = api.terms.system != api.terms.messages
    terms["instructions"] = api.terms.system if is_apart else "the system message"
    field = api.terms.system if is_apart else call.options.instructions and "instructions"
    terms["system_prompt"] = f"`{field}`" if field else "the system message"
    if api.name.startswith("openai") and cache and cache.marker_api:
        passed = APIS[cache.marker_api].terms
        terms |= {"marker": passed.marker, "long_lifetime": passed.long_lifetime}
    return terms
