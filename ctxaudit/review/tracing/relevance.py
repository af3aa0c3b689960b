"""Most of a program has no bearing on its prompts. This says what can be passed over."""

import re
from collections import defaultdict

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Node

# A call that is made only for its effect matters if it may change a prompt or a history.
_MAY_CHANGE_ONE = re.compile(
    r"^(append|push|extend|insert|unshift|update|set|setdefault|forEach|super|__init__"
    r"|pop|popleft|shift|splice|remove|clear)$"
    r"|^_?(add|append|init|load|build|set|setup|update)_?(\w*(prompt|messag|histor|turn|user)\w*)?$"
    r"|trim|trunc|compact|prune|evict|remember",
    re.IGNORECASE,
)

_HOLDS_TEXT = re.compile(r"tool|rule|section|part|prompt|example|polic|instruct|^value$", re.I)


class Relevance:
    """The lines that may send a prompt, or that call a function which does."""

    def __init__(self) -> None:
        self.lines: dict[str, set[int]] = defaultdict(set)

    def may_send(self, call: nodes.Invocation) -> bool:
        lines = self.lines.get(call.at.file)
        return bool(lines) and any(call.at.line <= line <= call.last_line for line in lines or ())

    def can_wait(self, value: Node) -> bool:
        """Whether it need be followed only if its result comes to be used."""
        return (
            isinstance(value, nodes.Invocation)
            and bool(value.last_line)
            and not self.may_send(value)
        )

    def may_hold_text(self, looped_over: Node) -> bool:
        return not self.lines or bool(_HOLDS_TEXT.search(nodes.name_of(looped_over)))

    def is_idle(self, statement: Node) -> bool:
        if not self.can_wait(statement):
            return False
        return not _MAY_CHANGE_ONE.search(nodes.name_of(statement).rpartition(".")[2])
