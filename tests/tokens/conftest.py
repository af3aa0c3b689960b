import pytest


@pytest.fixture
def count(cli, log):
    """Each record's row of `ctxaudit count`."""

    def run(*records, tokenizer="estimate", flags=()):
        ran = cli("count", log(records), "--tokenizer", tokenizer, "--format", "json", *flags)
        assert ran.status == 0, ran.err
        assert ran.json["skipped"] == []
        return ran.json["calls"]

    return run


@pytest.fixture
def sizes(count):
    return lambda *records, **how: [row["input_tokens"] for row in count(*records, **how)]
