"""The libraries that only sending needs, so that the base install and a dry run lack them."""

from collections.abc import Iterator
from contextlib import contextmanager

from ctxaudit.errors import UsageError


@contextmanager
def extra(name: str = "verify") -> Iterator[None]:
    """Around an import."""
    try:
        yield
    except ImportError as error:
        hint = f"pip install '.[{name}]' in a clone of ctxaudit"
        raise UsageError(f"sending needs {error.name}, which is not installed: {hint}.") from None
