"""A prompt's fixed text, in a form that adds up over the partitions of a log."""

from collections import Counter
from dataclasses import dataclass, replace

from ctxaudit.scoring.fixed_text import TOOL, FixedPart, FixedText

FIXED_SHARE = 0.95  # of the calls


@dataclass(frozen=True)
class LearnedText:
    """Only calls whose log shows their prompt are counted."""

    text: FixedText  # of the partition with the most calls
    most_calls: int
    calls: int
    saying: Counter[str]  # by the mark of a usual sentence, about how many of them have it

    def plus(self, other: "LearnedText") -> "LearnedText":
        fullest = max(self, other, key=lambda each: each.most_calls)
        is_mixed = self.calls and other.calls and self.text.tenant != other.text.tenant
        text = replace(fullest.text, tenant=None) if is_mixed else fullest.text
        calls, saying = self.calls + other.calls, self.saying + other.saying
        return LearnedText(text, fullest.most_calls, calls, saying)

    @property
    def fixed(self) -> FixedText:
        """What the other partitions often lack is said only sometimes."""
        if self.calls == self.most_calls:
            return self.text
        parts = map(self._thinned, self.text.parts)
        text = replace(self.text, parts=tuple(p for p in parts if p.sentences or p.kind != TOOL))
        others = self.saying.keys() - {sentence.mark for sentence in text.sentences()}
        return replace(text, sometimes=" ".join(sorted({*text.sometimes.split(), *others})))

    def _thinned(self, part: FixedPart) -> FixedPart:
        kept, filled = [], 0.0
        for sentence in part.sentences:
            filled += sentence.filled
            if (share := self.saying[sentence.mark] / self.calls) >= FIXED_SHARE:
                kept.append(replace(sentence, filled=round(filled)))
                filled = 0
            else:
                filled += sentence.tokens * share
        return replace(part, sentences=tuple(kept), filled=part.filled + round(filled))
