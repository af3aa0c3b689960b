"""What an image costs, by each provider's published formula."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor, sqrt

from ctxaudit.trace import Media

# Gives zero where the cost depends on a size that the log does not show.
Formula = Callable[[Media], int]


def _cells(width: float, height: float, side: int) -> int:
    return ceil(width / side) * ceil(height / side)


@dataclass(frozen=True)
class ClaudePatches:
    """28-pixel patches of the largest copy that fits both limits, and three tokens around them."""

    edge: int
    budget: int

    def __call__(self, image: Media) -> int:
        if not (image.width and image.height):
            return 0
        short, long = sorted((image.width, image.height))

        def patches(length: int) -> int:
            return _cells(length, max(1, round(length * short / long)), 28)

        lengths = range(1, min(long, self.edge) + 1)
        return 3 + patches(bisect_left(lengths, self.budget + 1, key=patches))


@dataclass(frozen=True)
class Tiles:
    """512-pixel tiles of a copy that fits in 2,048 pixels, with a short side of 768 at most."""

    base: int
    each: int

    def __call__(self, image: Media) -> int:
        if image.detail == "low":
            return self.base
        if not (image.width and image.height):
            return 0
        short, long = sorted((image.width, image.height))
        scale = min(1, 2048 / long, 768 / short)
        return self.base + self.each * _cells(
            max(1, round(short * scale)), round(long * scale), 512
        )


@dataclass(frozen=True)
class Patches:
    """32-pixel patches of a copy that fits a budget, which depends on the detail asked for."""

    factor: float
    auto: int = 1536
    high: int = 1536
    original: int = 1536

    def __call__(self, image: Media) -> int:
        if not (image.width and image.height):
            return 0
        budgets = {"low": min(self.auto, self.high), "high": self.high, "original": self.original}
        budget = budgets.get(image.detail or "", self.auto)
        patches = _cells(image.width, image.height, 32)
        if patches > budget:
            across = sqrt(budget * image.width / image.height)
            down = budget / across
            scale = min(max(1, floor(side)) / side for side in (across, down))
            patches = min(budget, _cells(round(across * scale, 6), round(down * scale, 6), 1))
        return ceil(round(patches * self.factor, 6))


@dataclass(frozen=True)
class Flat:
    """The same for every image."""

    tokens: int

    def __call__(self, image: Media) -> int:
        return self.tokens


def gemini_crops(image: Media) -> int:
    """A large image is shown whole, and again in square crops."""
    short, long = sorted((image.width or 1, image.height or 1))
    side = min(768, max(256, int(short / 1.5)))
    return 258 * (1 + _cells(short, long, side)) if long > 384 else 258


def gemini_tiles(image: Media) -> int:
    return 258 * _cells(image.width or 1, image.height or 1, 768)


def gemini_levels(image: Media) -> int:
    level = (image.detail or "").lower().removeprefix("media_resolution_")
    return {"low": 280, "medium": 560, "ultra_high": 2240}.get(level, 1120)
