"""A command that is run again after an edit. That its result is the same is news to the model."""

import re
from itertools import takewhile

from ctxaudit.trace import Block, Chain, Kind

_OPENING = 300  # characters of a call, where its command would be
_FETCHING_TOOL = re.compile(r"read|view|open|get|fetch|search|grep|glob|list|find", re.IGNORECASE)
_FETCHING_COMMAND = re.compile(r'(?:["\n]|&& )(?:cat|nl|head|tail|sed -n|rg|grep|ls|view)\b')
_EDITING_TOOL = re.compile(
    r"(?<!todo)write|edit|patch|replace|insert|create|modify|save|delete", re.IGNORECASE
)
_EDITING_COMMAND = re.compile(
    r"```\w*\n(?:edit|insert|create) |"
    r"apply_patch|sed -i|perl -\w*i|git (?:apply|checkout|stash)|\btee |<< ?\W?[A-Z]+| >>? ?[\w.]"
)


def is_rerun_after_edit(link: Chain) -> bool:
    """Whether it is a result, of no mere lookup, with an edit since it last came, or of one."""
    if not link.is_result:
        return False
    block = link.block
    since = takewhile(lambda earlier: not _is_same(earlier.block, block), link.parent.back())
    steps = [earlier.block for earlier in since if _is_step(earlier.block, block)]
    own = next((step for step in steps if step.ref == block.ref), None)
    if own is None or _FETCHING_TOOL.match(own.name) or _runs(own, _FETCHING_COMMAND):
        return False
    return any(_EDITING_TOOL.search(step.name) or _runs(step, _EDITING_COMMAND) for step in steps)


def _is_same(earlier: Block, result: Block) -> bool:
    return earlier.length == result.length and earlier.text == result.text


def _is_step(block: Block, result: Block) -> bool:
    """Where results come as the user's messages, commands come as the model's text."""
    return block.role == "assistant" and (result.observed or block.kind is Kind.TOOL_CALL)


def _runs(step: Block, command: re.Pattern[str]) -> bool:
    end = _OPENING if step.kind is Kind.TOOL_CALL else step.length
    return bool(command.search(step.text, 0, end))
