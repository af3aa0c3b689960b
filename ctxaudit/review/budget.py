"""Where each prompt's tokens go, and what is left of the window."""

from dataclasses import dataclass

SESSION_CALLS = 50  # of a coding agent, to price its instructions by


@dataclass(frozen=True)
class SlotBudget:
    """`tokens` is null without a sample value. `by_name`: only its name says what it `holds`."""

    name: str
    file: str
    line: int
    holds: str
    changes: bool
    by_name: bool
    tokens: int | None


@dataclass(frozen=True)
class FileShare:
    """One file's part of a prompt."""

    file: str
    tokens: int


@dataclass(frozen=True)
class PromptBudget:
    """A prompt under review. `fixed_tokens` includes `tool_tokens`. `cacheable_tokens` come before
    the first slot that changes, and are 0 if the model would not cache so few. `room` is what the
    input leaves of the window. `session_cost_usd` is of a coding agent's instructions.
    """

    prompt: str
    kind: str
    file: str
    line: int
    model: str
    input_tokens: int
    fixed_tokens: int
    tool_tokens: int
    cacheable_tokens: int
    slots: tuple[SlotBudget, ...]
    files: tuple[FileShare, ...]
    not_counted: tuple[str, ...]
    window: int | None
    room: int | None
    output_limit: int | None
    session_cost_usd: float | None
