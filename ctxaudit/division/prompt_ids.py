"""Knows a prompt again in another stretch of the log, where it may have got another id."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence, Set
from dataclasses import replace

from ctxaudit.assembly.families import short_id
from ctxaudit.scoring.comparison import SAME_PROMPT
from ctxaudit.trace import Prompt


class KnownPrompts:
    def __init__(self) -> None:
        self._used: set[str] = set()
        self._exact: dict[tuple[str, tuple[int, ...]], str] = {}  # by its own id and its sketch
        # Those that may come again with other words, by their own id and by each of their marks:
        self._by_id: dict[str, str] = {}
        self._by_mark: dict[int, list[Prompt]] = defaultdict(list)

    def add(self, prompts: Sequence[Prompt], whole: Container[str] = ()) -> dict[str, str]:
        """Gives each prompt of one stretch its id in the log.

        One that is `whole` has all its calls here, so any that only resembles it is another.
        """
        ids = {p.id: known for p in prompts if (known := self._exact.get((p.id, p.sketch)))}
        taken, new = set(ids.values()), []
        for prompt in (prompt for prompt in prompts if prompt.id not in ids):
            known = None if prompt.id in whole else self._like(prompt, taken)
            name = known or self._new(prompt)
            ids[prompt.id] = self._exact[prompt.id, prompt.sketch] = name
            taken.add(name)
            new += [] if known or prompt.id in whole else [prompt]
        for prompt in new:
            self._by_id.setdefault(prompt.id, ids[prompt.id])
            for mark in prompt.sketch:
                self._by_mark[mark].append(replace(prompt, id=ids[prompt.id]))
        return ids

    def _like(self, prompt: Prompt, taken: Set[str]) -> str | None:
        shared = Counter(other for mark in prompt.sketch for other in self._by_mark[mark][:8])
        alike = [
            other.id
            for other, count in shared.most_common(1)
            if count >= SAME_PROMPT * max(len(other.sketch), len(prompt.sketch))
        ]
        return next((n for n in (*alike, self._by_id.get(prompt.id)) if n not in taken), None)

    def _new(self, prompt: Prompt) -> str:
        """Prompts that open with the same sentence have the same id until they meet."""
        name = prompt.id
        while name in self._used:
            name = short_id(name, prompt.sketch)
        self._used.add(name)
        return name
