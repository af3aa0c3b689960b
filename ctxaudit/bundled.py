"""Folders that sit beside the package in a clone, and inside it in a wheel."""

from pathlib import Path


def bundled(folder: str) -> Path:
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
