"""Has the endpoint write the summaries for which a replay has only stand-ins.

A change wraps each stand-in in a mark. Marks are filled in just before a request is sent, so only
the sampled calls pay for their summaries.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from ctxaudit.changes.side_calls import Brief
from ctxaudit.experiments.grading.interface import Ungraded
from ctxaudit.experiments.lab import Lab
from ctxaudit.trace import Block, Kind, digest

WORDS_A_TOKEN = 0.75
FEWEST_WORDS = 15
# The quotes show whether the mark stands inside a JSON string.
_MARK = re.compile(r'<<written (\\?)"(\w+)\\?">>.*?<<written>>', re.DOTALL)


class Author:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._briefs: dict[str, Brief] = {}
        self._written: dict[str, str] = {}

    def mark(self, brief: Brief, stand_in: str) -> str:
        name = f"{digest(stand_in, str(len(self._briefs))):x}"
        self._briefs[name] = brief
        return f'<<written "{name}">>{stand_in}<<written>>'

    def filled(self, node: Any) -> Any:
        """A request, or any part of one, with the endpoint's text in place of each mark."""
        if isinstance(node, dict):
            return {key: self.filled(value) for key, value in node.items()}
        if isinstance(node, list):
            return list(map(self.filled, node))
        if not (isinstance(node, str) and self._briefs):
            return node
        text = _MARK.sub(self._replacement, node)
        if "<<written" in text:
            raise Ungraded("another change cut into the text that a model was to write")
        return text

    def _replacement(self, mark: re.Match[str]) -> str:
        text = self._text(mark[2])
        return json.dumps(text, ensure_ascii=False)[1:-1] if mark[1] else text

    def _text(self, name: str) -> str:
        # A running summary rests on the one before it, and a long session has hundreds.
        waiting = [name]
        while name not in self._written:
            brief = self._briefs[waiting[-1]]
            source = brief.source if isinstance(brief.source, str) else transcript(brief.source())
            if earlier := [m[2] for m in _MARK.finditer(source) if m[2] not in self._written]:
                waiting += earlier[:1]
            else:
                self._written[waiting.pop()] = self._write(brief, self.filled(source))
        return self._written[name]

    def _write(self, brief: Brief, source: str) -> str:
        length = max(FEWEST_WORDS, round(brief.tokens * WORDS_A_TOKEN))
        task = f"<text>\n{source}\n</text>\n\n{brief.task} Use at most {length} words."
        task += " Reply with nothing else."
        usual = None if self._lab.sender.sending.model else brief.usual_model
        answer = self._lab.ask(brief.call, task, 3 * length, brief.model or usual)
        if not answer.is_answered:
            raise Ungraded(f"the summary was not written ({answer.error})")
        return answer.text.replace("<<written", "written") or "(nothing)"


def transcript(blocks: Iterable[Block]) -> str:
    lines = []
    for block in blocks:
        if block.kind is Kind.TOOL_CALL:
            lines.append(f"{block.role} calls {block.name}: {block.text}")
        elif block.kind is Kind.MEDIA:
            lines.append(f"{block.role}: [a file, not shown]")
        elif block.kind is not Kind.THINKING:
            lines.append(f"{block.role}: {block.text}")
    return "\n\n".join(lines)
