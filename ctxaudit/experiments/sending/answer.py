"""What came back for a request."""

from dataclasses import dataclass
from enum import StrEnum

from ctxaudit.apis import Response
from ctxaudit.trace import Kind, Stop, Usage


class Fate(StrEnum):
    ANSWERED = "answered"
    REJECTED = "rejected"  # the endpoint found fault with the request
    FAILED = "failed"  # no reply, for a reason that says nothing about the request


@dataclass(frozen=True)
class Answer:
    text: str = ""
    tool_calls: tuple[tuple[str, str], ...] = ()  # each name, with its arguments as JSON
    fate: Fate = Fate.ANSWERED
    error: str = ""
    is_cut: bool = False  # by the output limit
    usage: Usage | None = None
    seconds: float = 0
    cost: int | None = None  # picodollars

    @classmethod
    def of(cls, response: Response, seconds: float, cost: int | None) -> "Answer":
        parts = response.parts
        return cls(
            text="".join(part.text for part in parts if part.kind is Kind.TEXT).strip(),
            tool_calls=tuple((p.name, p.text) for p in parts if p.kind is Kind.TOOL_CALL),
            is_cut=response.stop is Stop.LIMIT,
            usage=response.usage,
            seconds=seconds,
            cost=cost,
        )

    @property
    def is_answered(self) -> bool:
        return self.fate is Fate.ANSWERED

    @property
    def said(self) -> str:
        """Its text and its tool calls."""
        calls = (f"{name}({arguments})" for name, arguments in self.tool_calls)
        return "\n".join([self.text, *calls]).strip()
