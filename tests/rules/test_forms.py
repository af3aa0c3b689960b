"""Invariants of reading one content in several forms."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit.analysis.content import forms
from ctxaudit.analysis.content.encoding import plainly
from ctxaudit.analysis.content.forms import restated, shared_span
from ctxaudit.catalog import Catalog
from ctxaudit.changes import Editor
from ctxaudit.config import Settings
from ctxaudit.trace import Call, Kind, Part
from tests.incidents import numbered, page
from tests.traffic import Writer

EDITOR = Editor(Catalog(Settings()), "estimate")
CALL = Call("calls.jsonl", 1, "openai-chat", "gpt-4o")
WORDS = st.text(st.sampled_from("ab \n\t'é订单😀\u2028"), max_size=30)
VALUES = st.recursive(
    WORDS | st.integers() | st.floats(allow_nan=False) | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
)
SCRAPS = (
    *'{}[]",: \n\\',
    '\\"',
    "\\u4e2d",
    "\\ud83d",
    "\\n",
    "&#20013;",
    '"a": ',
    "value of a row " * 15,
)


def result(text, slot=".content"):
    return EDITOR.block(CALL, Part(Kind.TOOL_RESULT, "tool", text, ref="call_1", slot=slot))


@given(VALUES, st.sampled_from([None, 2, 8]), st.booleans())
def test_plain_json_holds_the_same_value(value, indent, twice):
    value = {"rows": [value] * 90}
    text = json.dumps(value, indent=indent)
    plain = plainly(result(json.dumps(text) if twice else text))
    assert plain or not twice
    assert json.loads(plain.text if plain else text) == value


@given(st.lists(st.sampled_from(SCRAPS), max_size=60), st.sampled_from([".content", ".response"]))
def test_broken_json_is_never_made_longer(scraps, slot):
    block = result("".join(scraps) * 2, slot)
    plain, span = plainly(block), restated(EDITOR.chain([block]), block.text)
    assert not plain or len(plain.text) < block.length
    assert not span or 0 <= span.start < span.end <= block.length


def test_a_copy_is_found_where_it_lies_but_an_edit_is_no_copy():
    file = page(Writer(1))
    text = f"Read it:\n{numbered(None, file)}\nDone."
    start, end = shared_span(text, f"See\n{file}")
    assert (text[start : start + 4], text[end:]) == (file[:4], "\nDone.")
    middle = len(file) // 2
    assert (
        shared_span(f"{file[:middle]}<={file[middle:]}", f"{file[:middle]}<{file[middle:]}") is None
    )


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"ab1 \t\n\r\\n'\":|\u2192", "12", ": ", "\\t"]), max_size=16))
def test_the_quick_way_to_strip_a_form_strips_what_the_pattern_does(scraps):
    text = "".join(scraps)
    assert forms._formless(text) == forms._FORM.sub("", text)
