"""Suppressions that are written beside the line: `ctxaudit: ignore[RULE] REASON`."""

import re
from collections.abc import Iterable, Iterator

from ctxaudit.config import Suppression
from ctxaudit.review.repository import Repository

_COMMENT = re.compile(
    r"(?:#|//|/\*|<!--|\{\{!-*)-?\s*ctxaudit:\s*ignore(?P<file>-file)?"
    r"(?:\[(?P<rules>[\w\s,-]*)\])?(?P<reason>.*)"
)
_COMMENT_END = re.compile(r"\s*(-?#\}|\*/|-->|-*\}\}).*")


def inline_suppressions(repository: Repository, files: Iterable[str]) -> Iterator[Suppression]:
    """A comment covers its own line or, where it stands alone, the next."""
    for file in sorted(files):
        text = repository.text(file) or ""
        for number, line in enumerate(text.split("\n") if "ctxaudit:" in text else (), 1):
            if found := _COMMENT.search(line):
                stands_alone = not line[: found.start()].strip(" \t{")
                reason = _COMMENT_END.sub("", found["reason"]).strip(" :-") or "no reason given"
                path = repository.shown(file) + f":{number + stands_alone}" * (not found["file"])
                for rule in (found["rules"] or "").replace(",", " ").split() or [None]:
                    yield Suppression(reason, rule, path=path)
