def test_the_list_fits_80_columns_and_gives_its_date(cli):
    run = cli("models")
    assert run.status == 0
    assert max(map(len, run.out.splitlines())) <= 80
    assert ["gpt-4o", "128,000", "gpt", "2.50", "1.25", "10.00"] in map(
        str.split, run.out.splitlines()
    )
    assert "as of 2026-12-25" in run.out


def test_one_model_shows_each_tier_and_step(cli):
    rows = [line.split() for line in cli("models", "claude-haiku-5-5").out.splitlines()]
    assert ["standard", "100,001", "0.50", "2.50", "0.05", "0.625", "1.00"] in rows
    assert ["batch", "0", "0.05", "0.25", "0.005", "0.0625", "0.10"] in rows


def test_json(cli):
    report = cli("models", "gpt-4o-2024-08-06", "--format", "json").json
    (model,) = report["models"]
    assert (report["schema_version"], report["as_of"]) == (1, "2026-12-25")
    assert (model["model"], model["tokenizer"]) == ("gpt-4o", "o200k_base")
    assert model["prices"][0]["read"] == 1.25


def test_the_hint_for_an_unknown_model_describes_it_when_pasted(cli, tmp_path):
    name = "ft:gpt-4o:acme::9 #b"
    run = cli("models", name)
    assert (run.status, run.out) == (2, "")
    (tmp_path / "ours.yaml").write_text(run.err[run.err.index("models:") :])
    (model,) = cli("models", name, "--config", "ours.yaml", "--format", "json").json["models"]
    assert (model["window"], model["prices"][0]["output"]) == (128_000, 4)


def test_mistakes_in_a_description_are_given_by_line(cli, tmp_path):
    config = tmp_path / "ctxaudit.yaml"
    config.write_text("models:\n  prod:\n    like: gpt-4o-mni\n")
    assert (
        "ctxaudit.yaml:3: unknown model 'gpt-4o-mni'. Did you mean 'gpt-4o-mini'?"
        in cli("models").err
    )
    config.write_text("models:\n  prod:\n    window: 5\n    cache: {minimum: 5}\n")
    assert "ctxaudit.yaml:4: the cache of 'prod' needs a 'family'" in cli("models").err
