import subprocess
import sys
from dataclasses import astuple

import pytest

from ctxaudit.catalog import Catalog
from ctxaudit.catalog.facts import listed, table
from ctxaudit.config import Settings

BEDROCK = "bedrock-runtime.us-east-1.amazonaws.com"
ARN = "arn:aws:bedrock:us-east-1:111111111111:inference-profile/"

catalog = Catalog(Settings())


@pytest.mark.parametrize(
    ("logged", "name"),
    [
        ("gpt-4o-2024-08-06", "gpt-4o"),
        ("GPT-4o", "gpt-4o"),
        ("gpt-4o-2024-05-13", "gpt-4o"),
        ("azure/gpt-35-turbo", "gpt-3.5-turbo"),
        ("openai/gpt-5.2-20251211", "gpt-5.2"),
        ("gpt-5.6", "gpt-5.6-sol"),
        ("openai.gpt-oss-120b-1:0", "gpt-oss-120b"),
        ("gpt-oss:20b", "gpt-oss-20b"),
        ("claude-3-7-sonnet-latest", "claude-3-7-sonnet"),
        ("claude-sonnet-4-0", "claude-sonnet-4"),
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
        ("claude-opus-4-6[1m]", "claude-opus-4-6"),
        ("anthropic/claude-4.5-sonnet-20250929", "claude-sonnet-4-5"),
        ("anthropic/claude-3.7-sonnet:thinking", "claude-3-7-sonnet"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("anthropic.claude-v2:1", "claude-2-1"),
        (ARN + "us.anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet"),
        ("litellm_proxy/claude-sonnet-4-20250514", "claude-sonnet-4"),
        ("models/gemini-2.0-flash-001", "gemini-2.0-flash"),
        ("projects/p/locations/us/publishers/google/models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("us.deepseek.r1-v1:0", "deepseek-r1"),
        ("meta.llama3-3-70b-instruct-v1:0", "llama-3.3-70b-instruct"),
        ("Qwen/Qwen3-32B", "qwen3-32b"),
        ("ministral-3b-latest", "ministral-3b-2512"),
    ],
)
def test_every_way_of_writing_a_name_finds_the_model(logged, name):
    model = catalog.model(logged)
    assert (model.known, model.name) == (True, name)


@pytest.mark.parametrize(
    "host", ["", "api.openai.com", "api.anthropic.com", "openrouter.ai", BEDROCK]
)
@pytest.mark.parametrize(
    "name",
    [
        "",
        "gpt-4o-ultra",
        "gpt-4o-v1",
        "gpt-4o-001",
        "gpt-5-nano-2",
        "ft:gpt-4o-2024-08-06:acme::9Abc",
        "gpt-4o-mini-2024-07-18.ft-0123",
        "claude-sonnet-4-5-turbo",
        "claude-sonnet-4-9",
        "us.anthropic.claude-opus-5-9-v1:0",
        "gemini-2.5-pro-max",
        "deepseek-v4-pro-ultra",
    ],
)
def test_a_lookalike_is_unknown_and_unpriced(name, host):
    model = catalog.model(name, host)
    assert (model.known, model.name, model.window, model.cache) == (False, name, None, None)
    assert catalog.tariff(name, host) == ()


def test_no_name_of_the_table_is_taken_by_another_entry():
    for name, entry in table("models")["models"].items():
        for alias in [name, *entry.get("aliases", ())]:
            assert listed(alias)["name"] == entry.get("like", name), alias


def test_the_table_agrees_with_the_price_list():
    without_list_price = {"claude-mythos-preview", "claude-opus-5-6", "claude-sonnet-5-6"}
    for name in catalog.names():
        model = catalog.model(name)
        tariff = catalog.tariff(name, "aiplatform.googleapis.com" * (model.vendor == "google"))
        if model.cheaper and tariff:
            assert catalog.tariff(model.cheaper)[-1][1].input < catalog.tariff(name)[-1][1].input
        if model.vendor in ("anthropic", "openai", "google") and "open" not in listed(name):
            assert bool(tariff) == (name not in without_list_price), name
        if tariff and "open" not in listed(name):
            (start, rates), *_ = tariff
            assert model.price_step == (start - 1 if start else None), name
            assert not model.cache or rates.read < rates.input, name


def test_the_host_changes_the_facts():
    claude, llama = "claude-sonnet-4-6", "meta-llama/Llama-3.3-70B-Instruct"
    assert catalog.model(claude).clamps_output
    assert not catalog.model(claude, "openrouter.ai").clamps_output
    assert not catalog.model(f"openrouter/anthropic/{claude}").clamps_output
    assert catalog.model(claude).default_output is None
    assert catalog.model(claude, BEDROCK).default_output == 4096
    assert catalog.model(llama, "localhost:8000").cache.family == "vllm"
    assert catalog.model(llama, "10.0.0.7").clamps_output
    assert catalog.model(llama, "api.together.xyz").cache is None
    assert catalog.model("deepseek-v4-pro").cache.family == "deepseek"
    assert catalog.model("deepseek-ai/DeepSeek-V4-Pro").cache.family == "vllm"
    assert catalog.model("gemini-3.1-pro-preview").cache.minimum == 4096
    assert catalog.model("vertex_ai/gemini-3.1-pro-preview").cache.minimum == 6144


def terms(name):
    return astuple(catalog.model(name).cache)[:6]


def test_each_cache_family():
    assert terms("claude-haiku-4-5") == ("claude", 4096, 300, 3600, 1, 0)
    assert terms("gpt-5.6-luna") == ("gpt-markers", 1024, 1800, 43200, 1, 0)
    assert terms("gpt-4o") == ("gpt", 1024, 600, None, 128, 0)
    assert terms("gpt-5.5") == ("gpt", 1024, 1800, None, 2048, 0)
    assert terms("gemini-4-neon") == ("gemini", 4096, 300, None, 1, 2050)
    assert catalog.model("gpt-4").cache is None
    assert catalog.model("gpt-4o-2024-05-13").cache is None


def test_a_model_is_made_once():
    assert catalog.model("gpt-4o", "api.openai.com") is catalog.model("gpt-4o", "api.openai.com")


def test_facts_need_no_slow_import():
    script = (
        "import sys; from ctxaudit.catalog import Catalog; from ctxaudit.config import Settings;"
        "Catalog(Settings()).model('gpt-4o');"
        "print({'genai_prices', 'jsonschema'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
