"""A file per wire format: a body to parts, and an edit back into a body."""

from ctxaudit.apis.api import Json, Response, Sections, Unreadable
from ctxaudit.apis.detection import detect, model_of
from ctxaudit.apis.outcome import tier_of
from ctxaudit.apis.paths import path_of
from ctxaudit.apis.registry import APIS, Api
from ctxaudit.apis.replies import read_response
from ctxaudit.apis.usage import picodollars, read_usage, with_cost
from ctxaudit.apis.writing.body import write
from ctxaudit.apis.writing.originals import Originals

__all__ = [
    "APIS",
    "Api",
    "Json",
    "Originals",
    "Response",
    "Sections",
    "Unreadable",
    "detect",
    "model_of",
    "path_of",
    "picodollars",
    "read_response",
    "read_usage",
    "tier_of",
    "with_cost",
    "write",
]
