"""Settings, from files and flags, checked by schema."""

from ctxaudit.config.loading import load
from ctxaudit.config.settings import Settings, Suppression

__all__ = ["Settings", "Suppression", "load"]
