"""A file that was found, not named, may be a stranger's. It never turns on the network."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctxaudit.config.settings import Settings


def uses_network(tokenizer: str) -> bool:
    """A tokenizer in a folder has an absolute path by now, and any other is downloaded."""
    name = tokenizer.removeprefix("hf:")
    return tokenizer == "api" or (name != tokenizer and not Path(name).is_absolute())


# Every setting that can open a connection or run code, and whether a value of it does.
_NEEDS_CONSENT: dict[str, Callable[[Any], bool]] = {
    "scheduler": bool,
    "reranker": bool,
    "tokenizer": uses_network,
}


def distrusted(settings: Settings) -> Settings:
    """With the default in place of each such setting that came from the file, and a warning."""
    for key, needs_consent in _NEEDS_CONSENT.items():
        if (key,) in settings.places and needs_consent(getattr(settings, key)):
            logging.getLogger("ctxaudit").warning(
                f"ctxaudit: {settings.places[key,]}: '{key}' is ignored, since it would use the"
                " network and this file was not named."
                f" To allow it, pass --config {settings.source}"
            )
            settings = replace(settings, **{key: getattr(Settings, key)})
    return replace(settings, is_trusted=False)
