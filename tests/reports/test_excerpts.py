import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ctxaudit import excerpts
from ctxaudit.excerpts import MASK, WIDTH, clean, quote, snippet, surroundings
from ctxaudit.reports.figures import money, percent, tokens

BODY = "Zq7" * 12
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=150)


@pytest.mark.parametrize(
    "secret",
    [
        *(
            prefix + BODY
            for prefix in ("sk-", "sk-ant-api03-", "AIza", "ghp_", "hf_", "\\nsk-", "")
        ),
        "AKIA" + "ZQ7Z" * 4,
        f"eyJ{BODY}.{BODY}.{BODY}",
        "Bearer Zq7Zq7Zq7",
        '"api_key": "Zq7Zq7Zq7"',
        "password=Zq7Zq7",
        "postgres://app:Zq7Zq7@db/main",
        "-----BEGIN RSA PRIVATE KEY-----\nZq7",
    ],
)
def test_no_part_of_a_secret_shows_wherever_the_span_or_the_cut_falls(secret):
    line = f"{'word ' * 9}{secret} {'word ' * 20}"
    for start in range(0, len(line), 3):
        for length in 0, 5, 60:
            shown = quote(line[:start], line[start : start + length], line[start + length :])
            assert "q7" not in str(shown).lower()
    assert MASK in snippet(secret)


@pytest.mark.parametrize(
    "name", ["logs/task-runner-configuration.jsonl", "sk-support-bot-2026-01.jsonl", "日本語.har"]
)
def test_ordinary_names_are_left_alone(name):
    assert clean(name) == name


def test_to_pass_over_prose_hides_no_secret(monkeypatch):
    leads = "Bearer authorization Basic api key token mySecret password signature AKIA AIza eyJ sk"
    words = [*leads.split(), "the", "word", "Z" * 16, "Zq7Zq7Zq7", BODY, "PRIVATE KEY-----", "a:b@"]
    chance, gaps = random.Random(1), [" ", " ", " ", "", ". ", ", ", ": ", "=", "-", "_", "://"]
    texts = [
        "".join(chance.choice(words) + chance.choice(gaps) for _ in range(6)) for _ in range(20_000)
    ]
    quick = list(map(excerpts._secrets, texts))
    thorough = excerpts._SECRETS.pattern.replace("<prose>", "<prose>(?!)")
    monkeypatch.setattr(excerpts, "_SECRETS", re.compile(thorough, excerpts._SECRETS.flags))
    assert quick == list(map(excerpts._secrets, texts))
    assert 5000 < sum(map(bool, quick)) < 15_000


def test_the_span_keeps_its_place():
    assert vars(quote("Time: ", "09:14", " now")) == {
        "before": "Time: ",
        "span": "09:14",
        "after": " now",
    }
    assert quote(f"sk-{BODY} at ", "09:14", "").span == "09:14"


def test_what_could_steer_a_terminal_is_spelled_out():
    assert clean("a\x1b[2J\x9b\u202e\ud800\nb") == "a\\x1b[2J\\x9b\\u202e\\ud800\\nb"


@given(ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_a_quote_is_one_short_inert_line(before, span, after):
    shown = quote(before, span, after)
    assert sum(map(cell_len, vars(shown).values())) <= WIDTH
    assert clean(str(shown)).encode() == str(shown).encode()


@given(st.floats(1e-12, 1e9))
def test_a_real_cost_is_never_rounded_to_nothing(dollars):
    assert float(money(dollars)[1:].replace(",", "")) == pytest.approx(dollars, rel=0.05)


def test_unknown_is_not_zero():
    assert {money(None), tokens(None), percent(None)} == {"unknown"}
    assert [percent(share) for share in (0, 0.0001, 0.999, 1)] == ["0%", "<0.1%", ">99%", "100%"]


def test_money_that_rounds_up_gains_no_digit():
    assert (money(0.000999), money(999.999)) == ("$0.0010", "$1,000")


@pytest.mark.parametrize(
    "lead",
    [
        "?next=key%3Dsk-",
        "?next=key%253Dsk-",
        "?auth=Bearer%20",
        "?auth=Bearer+",
        "next=%2Fv1%3Fapi_key%3D",
        "Bearer eyJhbGciOiJIUzI1NiJ9." + "e30-x" * 300 + ".",
    ],
    ids=lambda lead: lead[:22],
)
def test_a_key_is_masked_in_an_encoded_url_and_to_its_end(lead):
    secret = "Zq8vK2mWx7Lp4Tn9Rb3c"
    text = f"Upstream: {lead}{secret}"
    shown = str(quote(*surroundings(text, len(text) - 12, len(text))))
    assert secret[-8:] not in shown
    assert shown.startswith("Upstream")
