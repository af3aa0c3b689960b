"""`--change NAME[:ARGS]`: any change, by its name."""

from inspect import Parameter

from pydantic import TypeAdapter, ValidationError

from ctxaudit.changes import CHANGES
from ctxaudit.engine import Edit, edit
from ctxaudit.errors import UsageError, did_you_mean


def named_edit(typed: str) -> Edit:
    """Arguments are parted by commas, and come in order or as `name=value`."""
    name, _, arguments = typed.partition(":")
    if name not in CHANGES:
        hint = did_you_mean(name, CHANGES) or f" Use one of {', '.join(sorted(CHANGES))}."
        raise UsageError(f"there is no change {name!r}.{hint}")
    accepted, params = CHANGES[name].params, {}
    usage = f"write {name}{':' * bool(accepted)}{','.join(map(_form, accepted.values()))}."
    in_order = iter(accepted)
    for argument in filter(None, arguments.split(",")):
        key, _, value = argument.rpartition("=")
        key = key.strip().replace("-", "_") or next(in_order, "")
        if key not in accepted:
            raise UsageError(f"--change {typed}: {usage}")
        try:
            params[key] = TypeAdapter(accepted[key].annotation).validate_python(value.strip())
        except ValidationError as error:
            raise UsageError(f"--change {typed}: {key}: {error.errors()[0]['msg']}.") from None
    if any(each.default is each.empty and key not in params for key, each in accepted.items()):
        raise UsageError(f"--change {typed}: {usage}")
    return edit(f"--change {typed}", name, **params)


def _form(parameter: Parameter) -> str:
    form = f"{parameter.name}=..."
    return form if parameter.default is parameter.empty else f"[{form}]"
