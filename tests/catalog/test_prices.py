from dataclasses import replace
from datetime import UTC, date, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.catalog import PICODOLLARS, Catalog
from ctxaudit.config import Settings
from ctxaudit.trace import Call, Options

BEDROCK = "bedrock-runtime.us-east-1.amazonaws.com"

shipped = Catalog(Settings())


def prices(model, host="", *, at=None, size=1000, catalog=shipped, **options):
    """Input, output, read, write and long write, in dollars a million tokens."""
    time = at and datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp()
    call = Call("calls.jsonl", 1, "chat", model, host, options=Options(**options), time=time)
    rates = catalog.rates(call, size)
    return rates and tuple(rate / 10**6 for rate in rates)


def describing(**models):
    return Catalog(Settings(models=models))


def test_writes_and_both_lifetimes():
    assert prices("claude-sonnet-4-6") == (3, 15, 0.3, 3.75, 6)
    assert prices("gpt-5.6-terra") == (2, 12, 0.2, 2.5, 5)
    assert prices("gpt-4o") == (2.5, 10, 1.25, 2.5, 2.5)
    assert prices("gpt-4") == (30, 60, 30, 30, 30)


def test_a_snapshot_keeps_its_own_price():
    assert prices("gpt-4o-2024-05-13")[:2] == (5, 15)


def test_the_price_steps_up_above_its_size():
    assert prices("claude-haiku-5-5", size=100_000)[:2] == (0.1, 0.5)
    assert prices("claude-haiku-5-5", size=100_001)[:2] == (0.5, 2.5)
    assert prices("gpt-6-sol", size=272_001) == (4, 15, 0.4, 5, 10)


def test_a_call_is_priced_on_its_own_day_unless_a_date_is_set():
    assert prices("gpt-5.6-sol", at="2026-11-30T23:59")[0] == 4
    assert prices("gpt-5.6-sol", at="2026-12-01T00:00")[0] == prices("gpt-5.6-sol")[0] == 5
    fixed = Catalog(Settings(price_date=date(2026, 9, 1)))
    assert prices("gpt-5.6-sol", at="2026-12-01", catalog=fixed)[0] == 4


@pytest.mark.parametrize(
    ("at", "price"),
    [
        ("2026-12-21T02:00", 1.32),
        ("2026-12-21T04:00", 0.66),
        ("2026-12-20T02:00", 0.66),  # a Sunday
        ("2026-07-06T02:00", 0.435),  # before there were peaks
    ],
)
def test_deepseek_has_peak_hours_on_weekdays(at, price):
    assert prices("deepseek-v4-pro", at=at)[0] == price


def test_service_tiers():
    assert prices("claude-sonnet-4-6", tier="batch") == (1.5, 7.5, 0.15, 1.875, 3)
    assert prices("gpt-4o", tier="batch", at="2025-01-01")[:2] == (1.25, 5)
    assert prices("claude-3-haiku", tier="batch")[0] == 0.125
    assert prices("gemini-3.1-pro-preview", tier="batch")[:3] == (1, 6, 0.2)
    assert prices("gpt-5", tier="flex")[:2] == (0.625, 5)
    assert prices("gpt-4o", tier="priority")[:2] == (4.25, 17)
    assert prices("claude-opus-5-5", tier="fast")[:2] == (8, 40)
    assert prices("gpt-4o", tier="default") == prices("gpt-4o")


def test_an_unlisted_tier_is_unknown():
    assert prices("claude-haiku-4-5", tier="fast") is None
    assert prices("llama-3.3-70b-versatile", "api.groq.com", tier="flex") is None


@pytest.mark.parametrize(
    ("model", "host", "region", "price"),
    [
        ("us.anthropic.claude-sonnet-4-6", BEDROCK, None, 3.3),
        ("us.anthropic.claude-sonnet-4-6", "", None, 3.3),
        ("global.anthropic.claude-sonnet-4-6", BEDROCK, None, 3),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", BEDROCK, None, 3),
        ("claude-sonnet-4-6", "us-east5-aiplatform.googleapis.com", None, 3.3),
        ("claude-sonnet-4-6", "aiplatform.googleapis.com", None, 3),
        ("claude-sonnet-4-6", "api.anthropic.com", "us", 3.3),
        ("claude-sonnet-4-6", "api.anthropic.com", "global", 3),
        ("gpt-5.5", "eu.api.openai.com", None, 5.5),
    ],
)
def test_regional_surcharges(model, host, region, price):
    assert prices(model, host, region=region)[0] == price


def test_only_the_gemini_api_bills_an_old_model_as_its_successor():
    assert prices("gemini-2.5-pro", "generativelanguage.googleapis.com")[0] == 0.75
    assert prices("gemini-2.5-pro", "us-central1-aiplatform.googleapis.com")[0] == 1.25


def test_open_weights_cost_what_their_host_charges():
    assert prices("openai/gpt-oss-120b", "api.together.xyz")[:2] == (0.15, 0.6)
    assert prices("cerebras/gpt-oss-120b")[:2] == (0.35, 0.75)
    assert prices("meta-llama/llama-3.2-3b-instruct:free", "openrouter.ai") == (0, 0, 0, 0, 0)
    for host in ("", "localhost", "llm.example.com"):
        assert prices("openai/gpt-oss-120b", host) is None
    assert prices("deepseek-v4-pro", "llm.example.com") is None
    assert prices("ministral-8b-2512", "localhost") is None


def test_a_gateway_is_taken_to_charge_the_list_price():
    assert prices("gpt-4o", "llm.example.com") == prices("gpt-4o")


def test_a_listing_without_prices_is_not_free():
    assert prices("qwen-3-coder-480b", "api.cerebras.ai") is None


def test_a_model_outside_the_table_is_priced_by_its_exact_name():
    assert not shipped.model("grok-3-mini-fast", "api.x.ai").known
    assert prices("grok-3-mini-fast", "api.x.ai")[:2] == (0.6, 4)
    assert prices("us.amazon.nova-2-lite-v1:0", BEDROCK)[0] == 0.33
    assert prices("global.amazon.nova-2-lite-v1:0", BEDROCK)[0] == 0.3


def test_a_user_describes_a_model():
    described = {"window": 9, "cache": {"family": "vllm"}, "prices": {"input": 0.1, "output": 0.3}}
    catalog = describing(ours=described)
    model = catalog.model("ours", "localhost")
    assert (model.known, model.window) == (True, 9)
    assert model.cache == catalog.model("qwen3-8b", "localhost").cache
    assert prices("ours", catalog=catalog) == (0.1, 0.3, 0.1, 0.1, 0.1)


def test_a_user_names_a_deployment():
    catalog = describing(prod={"like": "gpt-4o", "max_output": 99, "cache": {"lifetime": 60}})
    model = catalog.model("prod", "acme.openai.azure.com")
    assert (model.name, model.window, model.max_output) == ("gpt-4o", 128_000, 99)
    assert model.cache == replace(catalog.model("gpt-4o").cache, lifetime=60)
    assert prices("prod", "acme.openai.azure.com", catalog=catalog) == prices("gpt-4o")


def test_a_negotiated_price_keeps_the_cache_and_batch_proportions():
    catalog = describing(**{"claude-sonnet-4-5": {"prices": {"input": 2, "output": 12}}})
    logged = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    assert prices(logged, catalog=catalog, size=300_000) == (2, 12, 0.2, 2.5, 4)
    assert prices(logged, catalog=catalog, tier="batch") == (1, 6, 0.1, 1.25, 2)
    assert catalog.model(logged).price_step is None


@given(
    st.sampled_from(
        ["claude-opus-4-6", "claude-haiku-5-5", "gpt-5.6-luna", "gemini-2.5-pro", "o3"]
    ),
    st.datetimes(datetime(2025, 1, 1), datetime(2027, 6, 1), timezones=st.just(UTC)),
    st.integers(0, 400_000),
    st.integers(0, 9000),
)
def test_a_bill_equals_that_of_genai_prices(model, when, fresh, read):
    usage = genai_prices.Usage(input_tokens=fresh + read, cache_read_tokens=read, output_tokens=70)
    theirs = genai_prices.calc_price(usage, model, genai_request_timestamp=when).total_price
    rates = shipped.rates(Call("", 1, "chat", model, time=when.timestamp()), fresh + read)
    assert fresh * rates.input + read * rates.read + 70 * rates.output == theirs * PICODOLLARS
