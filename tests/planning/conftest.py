import pytest
import yaml

from tests.traffic import CLAUDE


@pytest.fixture
def plan(cli, tmp_path):
    """Runs `plan` on a scenario. The model costs $3 and $15 a million tokens."""

    def run(scenario, *options, text=False):
        whole = {"version": 1, "model": CLAUDE, "calls_per_day": 10_000} | scenario
        given = {key: value for key, value in whole.items() if value is not None}
        (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(given, sort_keys=False))
        return cli("plan", "scenario.yaml", *options, "--format", "text" if text else "json")

    return run


@pytest.fixture
def whatif(cli, log):
    def run(records, *options, text=False):
        shown = "text" if text else "json"
        return cli("whatif", log(records), *options, "--tokenizer", "estimate", "--format", shown)

    return run
