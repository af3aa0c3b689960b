"""Writes the published schema: python -m tests.reports.schema"""

import json
from pathlib import Path

from pydantic import TypeAdapter

from ctxaudit import reports
from ctxaudit.results import model

PUBLISHED = Path(reports.__file__).with_name("report.schema.json")


def _tidied(schema):
    """Without the titles that repeat each key."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: v for key, v in schema.items() if not (key == "title" and isinstance(v, str))}
    return {key: _tidied(value) for key, value in kept.items()}


def generated():
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "ctxaudit report",
        **_tidied(TypeAdapter(model.ScanResult).json_schema()),
    }


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(generated(), indent=2) + "\n")
