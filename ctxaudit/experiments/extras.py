"""The libraries that only sending needs, so that the base install and a dry run lack them."""

from importlib import import_module
from typing import Any

from ctxaudit.errors import UsageError


def library(name: str, extra: str = "verify") -> Any:
    try:
        return import_module(name)
    except ImportError:
        hint = f"pip install '.[{extra}]' in a clone of ctxaudit"
        raise UsageError(f"sending needs {name}, which is not installed: {hint}.") from None
