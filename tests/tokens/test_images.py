import struct
from base64 import b64encode

import pytest

from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.tokens import counter_for
from ctxaudit.trace import Kind, Media, Part
from tests.tokens.bodies import chat, say

AROUND = 3  # Claude's tokens around an image


@pytest.mark.parametrize(
    ("model", "width", "height", "detail", "tokens"),
    [
        ("claude-sonnet-4-5", 1000, 1000, None, 1296 + AROUND),
        ("claude-sonnet-4-5", 1920, 1080, None, 1560 + AROUND),
        ("claude-sonnet-4-5", 2160, 3840, None, 1560 + AROUND),
        ("claude-sonnet-4-5", 90_000, 1, None, 56 + AROUND),
        ("claude-opus-4-7", 1920, 1080, None, 2691 + AROUND),
        ("claude-opus-4-7", 3840, 2160, None, 4784 + AROUND),
        ("claude-opus-4-7", None, None, None, 0),
        ("gpt-4o", 1024, 1024, None, 765),
        ("gpt-4o", 2048, 4096, "high", 1105),
        ("gpt-4o", None, None, "low", 85),
        ("gpt-4o-mini", 640, 480, None, 14_167),
        ("gpt-4.1-mini", 1800, 2400, None, 2353),
        ("gpt-5", 640, 480, None, 350),
        ("gpt-5.6-sol", 4000, 3000, None, 14_100),
        ("gpt-5.6-sol", 3200, 3200, "high", 3000),
        ("gemini-2.0-flash", 640, 480, None, 1290),
        ("gemini-2.5-flash", 640, 480, None, 258),
        ("gemini-3.5-flash", None, None, None, 1120),
        ("gemini-3.5-flash", 640, 480, "MEDIA_RESOLUTION_LOW", 280),
    ],
)
def test_formulas(model, width, height, detail, tokens):
    counter = counter_for(Catalog(Settings()).model(model), "openai-chat")
    image = Media("image", 0, width, height, detail)
    assert counter.part(Part(Kind.MEDIA, "user", media=image)) == tokens


def test_an_image_is_sized_by_its_header_or_else_marked_unseen(count):
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 1024, 1024) + bytes(50_000)
    urls = f"data:image/png;base64,{b64encode(png).decode()}", "https://example.com/a.png"
    inline, linked = count(
        *(chat(say("user", [{"type": "image_url", "image_url": {"url": url}}])) for url in urls)
    )
    assert (inline["input_tokens"], inline["complete"], inline["exact"]) == (7 + 765, True, True)
    assert (linked["input_tokens"], linked["complete"], linked["exact"]) == (7, False, False)
