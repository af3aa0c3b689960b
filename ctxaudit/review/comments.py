"""Suppressions that are written beside the line: `ctxaudit: ignore[RULE] REASON`."""

import re
from collections.abc import Iterator, Sequence

from ctxaudit.config import Suppression
from ctxaudit.review.draft import Draft
from ctxaudit.review.repository import Repository

_COMMENT = re.compile(
    r"(?:#|//|/\*|<!--|\{\{!-*)-?\s*ctxaudit:\s*ignore(?P<file>-file)?"
    r"(?:\[(?P<rules>[\w\s,-]*)\])?(?P<reason>.*)"
)
_COMMENT_END = re.compile(r"\s*(-?#\}|\*/|-->|-*\}\}).*")


def inline_suppressions(repository: Repository, drafts: Sequence[Draft]) -> Iterator[Suppression]:
    """A comment covers its own line or, where it stands alone, the next. Where that line sends a
    prompt, it covers the prompt: there is no room for a comment inside a string.
    """
    senders = {draft.at[:2]: draft.id for draft in drafts if draft.kind == "code"}
    for file in sorted({file for draft in drafts for file in draft.sources}):
        text = repository.text(file) or ""
        for number, line in enumerate(text.split("\n") if "ctxaudit:" in text else (), 1):
            if found := _COMMENT.search(line):
                stands_alone = not line[: found.start()].strip(" \t{")
                reason = _COMMENT_END.sub("", found["reason"]).strip(" :-") or "no reason given"
                path = repository.shown(file) + f":{number + stands_alone}" * (not found["file"])
                prompt = None if found["file"] else senders.get((file, number + stands_alone))
                for rule in (found["rules"] or "").replace(",", " ").split() or [None]:
                    yield Suppression(reason, rule, prompt, None if prompt else path)
