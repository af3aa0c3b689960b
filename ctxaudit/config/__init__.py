"""Settings, from files and flags, checked by schema."""

from ctxaudit.config.loading import check, load
from ctxaudit.config.settings import Settings, Suppression

__all__ = ["Settings", "Suppression", "check", "load"]
