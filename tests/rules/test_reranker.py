"""Ranking by meaning. The real model needs PyTorch and a download, so CI uses a stand-in."""

import sys
from types import SimpleNamespace

import pytest

from ctxaudit.analysis.retrieval import reranker
from tests.rag import ask, passages, prompt, sources
from tests.traffic import Writer

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ANSWER = "The Eiffel Tower stands 330 metres tall."
ONLY = "--select", "buried-best-chunk", "--format", "json"


@pytest.fixture(autouse=True)
def forget_models():
    reranker._model.cache_clear()
    reranker._chances.cache_clear()


@pytest.fixture
def buried(log):
    """The question shares no word with its answer."""
    others = passages(Writer(1), 6, 12)
    chunks = sources([*others[:3], ANSWER, *others[3:]])
    return log([ask(prompt(chunks, "What is the height of the famous Paris landmark?"))])


def stand_in(monkeypatch, logit):
    model = SimpleNamespace(predict=lambda pairs, **_: [logit(passage) for _, passage in pairs])
    library = SimpleNamespace(CrossEncoder=lambda name, trust_remote_code: model)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)


def assert_found_and_mended(cli, path):
    assert cli("scan", path, *ONLY).json["findings"] == []
    [finding] = cli("scan", path, "--reranker", MODEL, *ONLY).json["findings"]
    assert "by the reranker against the question, is number 4 of 7" in finding["message"]
    assert finding["confidence"] == "medium"
    cli("fix", path, "--reranker", MODEL, "--output", "fixed.jsonl")
    assert cli("scan", "fixed.jsonl", "--reranker", MODEL, *ONLY).json["findings"] == []


def test_the_real_model_finds_an_answer_in_other_words(cli, buried):
    pytest.importorskip("sentence_transformers")
    assert_found_and_mended(cli, buried)


def test_its_scores_reach_the_rule_and_the_fix(cli, buried, monkeypatch):
    stand_in(monkeypatch, lambda passage: 4 if ANSWER in passage else -8)
    assert_found_and_mended(cli, buried)


def test_the_best_of_chunks_that_all_miss_is_no_finding(cli, buried, monkeypatch):
    stand_in(monkeypatch, lambda passage: -4 if ANSWER in passage else -8)
    assert cli("scan", buried, "--reranker", MODEL, *ONLY).json["findings"] == []


def test_it_loads_only_when_asked_for_by_the_user(cli, buried, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    (tmp_path / "ctxaudit.yaml").write_text(f"version: 1\nreranker: {MODEL}\n")
    assert cli("scan", buried, *ONLY).status == 0
    named = cli("scan", buried, "--config", "ctxaudit.yaml", *ONLY)
    assert (named.status, "'.[rerank]'" in named.err) == (2, True)
