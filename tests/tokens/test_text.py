import inspect
import textwrap
from base64 import b64encode
from functools import cache
from hashlib import sha256

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from ctxaudit.tokens import claude_text, encodings, rivals

PROSE = (
    "The harbour opens at dawn, and the first boats are usually back before noon. Buyers wait on "
    "the quay to see what has been caught, and by three o'clock the prices have been settled."
)
SAMPLES = [
    PROSE,
    inspect.getsource(textwrap),
    '{"id": 4182, "status": "shipped", "items": [{"sku": "A-77", "price": 19.99, "count": 3}]}',
    "Гавань открывается на рассвете, и первые лодки обычно возвращаются до полудня.",
    "港は夜明けに開き、最初の船はたいてい正午までに戻ってきます。買い手は岸壁で待っています。",
]


@cache
def reference(name):
    """tiktoken on toktok's ranks, which must hash to the file that tiktoken would download."""
    tokens = encodings.vocabulary(name).token_byte_values()

    def ranks(url, expected_hash):
        listing = b"".join(b"%b %d\n" % (b64encode(token), n) for n, token in enumerate(tokens))
        assert sha256(listing).hexdigest() == expected_hash
        return {token: n for n, token in enumerate(tokens)}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", ranks)
        return tiktoken.Encoding(**getattr(openai_public, name)())


@pytest.mark.parametrize("name", encodings.ENCODINGS)
@given(text=st.text(st.characters(codec=None)) | st.text(" \n\t'sA1./é中"))
def test_counts_are_tiktokens(name, text):
    for each in (text, "<|endoftext|>", "a\ud800b", *SAMPLES):
        assert encodings.encoder(name)(each) == len(reference(name).encode_ordinary(each))


@pytest.mark.parametrize("name", rivals())
def test_any_text_has_a_count(name):
    counter = rivals()[name]
    assert counter("") == 0
    for text in ("\ud83d", "<|endoftext|>", "\0", " " * 200_000, "=" * 50_000, "9" * 200_000):
        assert 0 < counter(text) <= 3 * len(text)


def test_slicing_a_long_text_hardly_changes_its_count(monkeypatch):
    text, estimate = PROSE * 500, claude_text.estimator("claude")
    whole = estimate(text)
    monkeypatch.setattr(encodings, "SLICE_LENGTH", 10_000)
    assert estimate(text) == pytest.approx(whole, abs=20)


# ctok 1.3's counts of the samples other than the code, which differs between Pythons.
TAUGHT = {"claude": [42, 41, 32, 44], "claude-4.7": [57, 46, 32, 44]}


@pytest.mark.parametrize("generation", TAUGHT)
def test_the_claude_estimate_is_near_its_teacher(generation):
    estimates = map(claude_text.estimator(generation), [SAMPLES[0], *SAMPLES[2:]])
    assert list(estimates) == pytest.approx(TAUGHT[generation], rel=0.1)


@pytest.mark.parametrize("generation", TAUGHT)
def test_ctok_counts_text_without_its_frame(generation):
    pytest.importorskip("ctok")
    exact = claude_text.reconstruction(generation)
    assert [exact(text) for text in (SAMPLES[0], *SAMPLES[2:])] == TAUGHT[generation]
    assert claude_text.estimator(generation)(SAMPLES[1]) == pytest.approx(exact(SAMPLES[1]), 0.03)


def test_gemini_spends_a_token_on_each_digit():
    assert rivals()["gemini"]("1234567890") == 10


def test_a_claude_estimate_is_the_same_early_and_late_in_a_large_log():
    count = claude_text.estimator.__wrapped__("claude")
    text = "def größe(x):\n    return '<|endoftext|>\ud83d' * 1024  # 大きさ\n" * 40
    early = count(text)
    count("word " * 500_000)
    assert count(text) == early > 500
