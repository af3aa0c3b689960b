"""Loads and validates rules, evaluates them, prices remedies, scores and compares."""

from ctxaudit.audit.finding import Diagnosis, Location
from ctxaudit.audit.result import Conclusions, Result, audit
from ctxaudit.audit.rule import CATEGORIES, SEVERITIES, Rule
from ctxaudit.audit.rulebook import all_rules, selected_rules

__all__ = [
    "CATEGORIES",
    "SEVERITIES",
    "Conclusions",
    "Diagnosis",
    "Location",
    "Result",
    "Rule",
    "all_rules",
    "audit",
    "selected_rules",
]
