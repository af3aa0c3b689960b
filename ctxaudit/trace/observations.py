"""Agents that call tools in plain text send each result back as a user's message."""

import re

_LABEL = re.compile(
    r"Observation:|OBSERVATION:|EXECUTION RESULT of \[\w+\]:|Call id: \w+|exitcode: \d+ \("
    r"|<(?:returncode|observation|tool_response|tool_result|function_results)>"
)


def observation_label(text: str) -> str:
    """The words with which such a message opens; empty for any other text."""
    found = _LABEL.match(text)
    return found[0] if found else ""
