"""Joins the families that a short instruction falls into, where most of its text is material.

Texts are grouped by what they share, and under a short instruction that is one conversation's
transcript or a few popular passages. Only the line that opens or closes them shows the template.
"""

import re
from collections import Counter

from ctxaudit.assembly.families import OPENING_LENGTH, Family
from ctxaudit.trace import grouped

MIN_FILLINGS = 3  # a template in the first message must be seen filled in this many ways
MOST_TEMPLATES = 5  # that open or close alike
_LABEL, _WORDING = 7, 12  # characters: "Context" may be a template's, "Assistant" is anyone's
_END_OF_WORDING = re.compile("[\n:.\uff1a\u3002]")


def edges_of(text: str) -> tuple[str, str]:
    """How its first line and its last begin."""
    text = text.strip()
    first, last = text[:OPENING_LENGTH], text[text.rfind("\n") + 1 :][:OPENING_LENGTH]
    return _before_filling(first), _before_filling(last)


def _before_filling(line: str) -> str:
    return _END_OF_WORDING.split(line, 1)[0]


def joined(edges: dict[Family, tuple[str, str]]) -> tuple[dict[Family, Family], dict[str, Family]]:
    """What each such family becomes; and the same by the edge, for texts too short to place."""
    seen = Counter(edge for pair in edges.values() for edge in set(pair) if len(edge) >= _LABEL)

    def telling(family: Family) -> str:
        shared = (edge for edge in edges[family] if seen[edge] > 1)
        return max(shared, key=lambda edge: (len(edge) >= _WORDING, seen[edge]), default="")

    by_family: dict[Family, Family] = {}
    by_edge: dict[str, Family] = {}
    for edge, alike in grouped(edges, telling).items():
        parts = _material(alike) if edge else []
        if len(parts) > 1 and any(part.size >= MIN_FILLINGS or part.grows for part in parts):
            by_edge[edge] = Family.of_all(parts)
            by_family |= dict.fromkeys(parts, by_edge[edge])
    return by_family, by_edge


def _material(alike: list[Family]) -> list[Family]:
    """Templates are few, each with many fillings. Transcripts are many, or they grow."""
    small = len(alike) if len(alike) > MOST_TEMPLATES else MIN_FILLINGS
    return [each for each in alike if each.size < small or each.grows or each.is_loose]
