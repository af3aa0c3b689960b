"""What a report holds, whether the terminal or a page draws it. Its texts are already safe."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ctxaudit.experiments.statistics import Interval

Tone = Literal["good", "warning", "error", "quiet", ""]


class Toned(NamedTuple):
    text: str
    tone: Tone = ""


class Headline(NamedTuple):
    """A word in colour, what it is said of, and the sentences that back it."""

    word: Toned
    subject: str
    lines: Sequence[str] = ()


class Listing(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Toned]]  # a label, then figures


class Remarks(NamedTuple):
    title: str
    lines: Sequence[str]


class Curve(NamedTuple):
    title: str
    points: Sequence[tuple[str, Interval]]  # scores from 0 to 1
    is_joined: bool = True  # the labels are in an order that means something


class Grid(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float | None]]]


class Dot(NamedTuple):
    label: Toned
    cost: float  # as a share of the unchanged log's
    quality: Interval  # against the unchanged replies


class Scatter(NamedTuple):
    title: str
    across: str
    dots: Sequence[Dot]
    margin: float

    @property
    def span(self) -> tuple[float, float]:
        """Of quality, in whole tens of points."""
        low = min(-self.margin, *(dot.quality.low for dot in self.dots))
        high = max(0.01, *(dot.quality.high for dot in self.dots))
        return low * 10 // 1 / 10, -(-high * 10 // 1) / 10

    @property
    def widest(self) -> float:
        return max(dot.cost for dot in self.dots)


class Contrast(NamedTuple):
    caption: str
    left: str
    right: str


class SideBySide(NamedTuple):
    title: str
    columns: tuple[str, str]
    contrasts: Sequence[Contrast]


Section = Headline | Listing | Remarks | Curve | Grid | Scatter | SideBySide


class Writeup(NamedTuple):
    title: str
    subtitle: str
    sections: Sequence[Section]


def tone_of(score: float) -> Tone:
    return "good" if score >= 0.85 else "warning" if score >= 0.5 else "error"
