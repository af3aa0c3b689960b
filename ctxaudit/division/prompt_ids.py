"""Knows a prompt again in another stretch of the log, where it may have got another id."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ctxaudit.scoring.comparison import SAME_PROMPT
from ctxaudit.trace import Prompt


class KnownPrompts:
    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._by_mark: dict[int, list[Prompt]] = defaultdict(list)

    def add(self, prompts: Sequence[Prompt]) -> dict[str, str]:
        """Of one stretch. Gives each the id under which it first came."""
        ids = {prompt.id: prompt.id for prompt in prompts}
        taken, new = set(ids), []
        for prompt in (prompt for prompt in prompts if prompt.id not in self._ids):
            shared = Counter(other for mark in prompt.sketch for other in self._by_mark[mark][:8])
            for other, count in shared.most_common(1):
                is_alike = count >= SAME_PROMPT * max(len(other.sketch), len(prompt.sketch))
                if is_alike and other.id not in taken:
                    ids[prompt.id] = other.id
                    taken.add(other.id)
            new += [prompt] if ids[prompt.id] == prompt.id else []
        for prompt in new:
            self._ids.add(prompt.id)
            for mark in prompt.sketch:
                self._by_mark[mark].append(prompt)
        return ids
