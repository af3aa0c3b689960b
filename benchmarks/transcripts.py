"""Seeded folders of coding agents' transcripts, in which nearly every byte is new."""

import json
import sysconfig
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from uuid import UUID

from benchmarks.workloads import START, Json, Source

STEPS = 150  # in a session
STEPS_IN_A_TURN = 15


@cache
def _code() -> list[str]:
    """What the agents read: lines of Python's own library."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [line for file in files for line in file.read_text("utf-8", "replace").splitlines()]


def _listing(source: Source) -> str:
    first, length = source.randrange(len(_code())), int(source.expovariate(1 / 45)) + 1
    lines = enumerate(_code()[first : first + length], first)
    return "\n".join(f"{number:6}\t{line}" for number, line in lines)


def _id(source: Source) -> str:
    return str(UUID(int=source.getrandbits(128), version=4))


def _stamp(session: int, step: int) -> str:
    moment = datetime.fromtimestamp(START + 2000 * session + 9 * step, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def claude_code(source: Source, session: int) -> Iterator[Json]:
    """A line for each block of a reply, and each result twice: as sent, and for the screen."""
    head = {"sessionId": _id(source), "cwd": "/home/ada/shop", "version": "2.1.37"}
    ids: list[str | None] = [None]
    size = 18_000

    def line(kind: str, step: int, message: Json, **more: object) -> Json:
        ids.append(_id(source))
        links = {"parentUuid": ids[-2], "uuid": ids[-1], "timestamp": _stamp(session, step)}
        return head | links | {"type": kind, "message": {"role": kind, **message}, **more}

    for step in range(STEPS):
        if step % STEPS_IN_A_TURN == 0:
            yield line("user", step, {"content": source.prose(40)})
        ref, listing = f"toolu_{source.getrandbits(96):024x}", _listing(source)
        added = len(listing) // 3 + 120
        cached = {"cache_read_input_tokens": size, "cache_creation_input_tokens": added}
        reply = {"id": f"msg_{source.getrandbits(96):024x}", "model": "claude-sonnet-4-6"}
        usage = {"input_tokens": 3, "output_tokens": 90, **cached}
        use = {"type": "tool_use", "id": ref, "name": "Read", "input": {"path": source.prose(4)}}
        for block in {"type": "text", "text": source.prose(25)}, use:
            message = reply | {"content": [block], "usage": usage}
            yield line("assistant", step, message, requestId=f"req_{ref[6:]}")
        result = {"type": "tool_result", "tool_use_id": ref, "content": listing}
        shown = {"type": "text", "file": {"content": listing}}
        yield line("user", step, {"content": [result]}, toolUseResult=shown)
        size += added


def codex(source: Source, session: int) -> Iterator[Json]:
    """Items with encrypted reasoning, each result twice, and running totals of usage."""
    size, total = 12_000, {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}

    def line(kind: str, step: int, **payload: object) -> Json:
        return {"timestamp": _stamp(session, step), "type": kind, "payload": payload}

    instructions = {"text": Source(0).prose(2000)}
    yield line("session_meta", 0, id=_id(source), base_instructions=instructions)
    for step in range(STEPS):
        if step % STEPS_IN_A_TURN == 0:
            yield line("turn_context", step, model="gpt-5.4", cwd="/home/ada/shop")
            asked = [{"type": "input_text", "text": source.prose(40)}]
            yield line("response_item", step, type="message", role="user", content=asked)
        ref, listing = f"call_{source.getrandbits(96):024x}", _listing(source)
        seal, command = source.randbytes(600).hex(), json.dumps({"cmd": source.prose(6)})
        yield line("response_item", step, type="reasoning", summary=[], encrypted_content=seal)
        call = {"name": "exec_command", "arguments": command, "call_id": ref}
        yield line("response_item", step, type="function_call", **call)
        last = {"input_tokens": size, "cached_input_tokens": size - 900, "output_tokens": 120}
        total = {key: total[key] + last[key] for key in total}
        info = {"total_token_usage": total, "last_token_usage": last}
        yield line("event_msg", step, type="token_count", info=info)
        yield line("event_msg", step, type="exec_command_end", aggregated_output=listing)
        yield line("response_item", step, type="function_call_output", call_id=ref, output=listing)
        size += len(listing) // 3 + 120


# Each with its usual number of sessions, a file for each.
TRANSCRIPTS: dict[str, tuple[Callable[[Source, int], Iterator[Json]], int]] = {
    "claude-code": (claude_code, 250),
    "codex": (codex, 250),
}
