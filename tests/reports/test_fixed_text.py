"""The comparison of fixed text and tools, and the gates on it and on the cost of a run."""

import json
import subprocess

import pytest

import ctxaudit
from tests.served import SHAPES, served
from tests.traffic import Writer

POLICY = Writer(7).prose(1200)
SAFETY = "## Safety\nNever promise a refund above the order's value.\n"
SAFE = f"{POLICY}\n{SAFETY}"
GATE = "--baseline", "baseline.json", "--fail-on", "never", "--fail-on-text"


def calls(*systems, count=12, seed=1, turn="", shape="chat", tools=(), **fields):
    writer, records = Writer(seed), []
    for n in range(count):
        said = [turn + writer.prose(20), writer.prose(30)]
        records.append(served(shape, 20 * n, systems[n % len(systems)], said) | fields)
        if tools:
            records[-1]["request"]["tools"] = tools[n % len(tools)]
    return records


def tool(name, description="Looks it up."):
    schema = {"type": "object", "properties": {"id": {"type": "string"}}}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


@pytest.fixture
def gate(cli, log):
    def run(old, new, *flags, level="removed", saving=()):
        cli("scan", log(old, "old.jsonl"), "-o", "baseline.json", *saving)
        return cli("scan", log(new), *GATE, level, *(flags or ("--format", "json")))

    return run


def changes(run):
    found = run.json["comparison"]["fixed_text"]["changes"]
    return [(each["status"], each["part"], each["before"], each["after"]) for each in found]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_deleted_section_fails_with_its_tokens_and_price(gate, shape):
    run = gate(calls(SAFE, shape=shape), calls(POLICY, seed=2, shape=shape))
    assert run.status == 1
    assert changes(run) == [("removed", "system prompt", " ".join(SAFETY.split()), None)]
    (change,) = run.json["comparison"]["fixed_text"]["changes"]
    assert 8 < change["tokens_before"] < 20
    assert change["projected_change_usd"] < 0


def test_the_price_of_added_text_is_what_the_bill_rises_by(gate):
    run = gate(calls(POLICY), calls(f"{POLICY}\n{Writer(9).prose(400)}"))
    comparison = run.json["comparison"]
    (change,) = comparison["fixed_text"]["changes"]
    rise = comparison["projected_after_usd"] - comparison["projected_before_usd"]
    assert (run.status, change["status"]) == (0, "added")
    assert change["projected_change_usd"] == pytest.approx(rise, rel=0.1)


@pytest.mark.parametrize("name", ["text", "json", "markdown", "sarif", "junit", "html"])
def test_every_format_shows_it_unless_excerpts_are_off(gate, cli, name):
    assert "promise" in gate(calls(SAFE), calls(POLICY), "--format", name).out
    hidden = cli("scan", "old.jsonl", *GATE, "removed", "--format", name, "--no-excerpts")
    assert "promise" not in hidden.out


def test_without_excerpts_no_text_is_saved_or_shown_and_the_gate_works(gate, cli, log, tmp_path):
    run = gate(calls(SAFE), calls(POLICY), saving=["--no-excerpts"])
    assert (run.status, changes(run)) == (1, [("removed", "system prompt", None, None)])
    assert "promise" not in (tmp_path / "baseline.json").read_text()
    assert "promise" not in gate(calls(SAFE), calls(POLICY), "--no-excerpts").out
    sides = "old.jsonl", log(calls(POLICY))
    assert "promise" in cli("diff", *sides).out
    assert "promise" not in cli("diff", *sides, "--no-excerpts").out


def test_secrets_are_masked_and_what_follows_a_key_is_still_compared(gate, tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADAN\n-----END PRIVATE KEY-----"
    secrets = f"{POLICY}\nThe password:\nhunter2hunter2\n{key}\n"
    run = gate(calls(secrets + SAFETY), calls(secrets.replace("hunter2", "hunter3")))
    assert changes(run) == [("removed", "system prompt", " ".join(SAFETY.split()), None)]
    saved = (tmp_path / "baseline.json").read_text() + run.out
    assert "hunter" not in saved
    assert "MIIE" not in saved


def test_a_rewording_fails_only_the_stricter_gate(gate):
    old, new = calls(SAFE), calls(SAFE.replace("Never", "Always"))
    assert gate(old, new).status == 0
    run = gate(old, new, level="changed")
    assert (run.status, [change[0] for change in changes(run)]) == (1, ["changed"])


def test_a_prompt_that_lost_nearly_all_its_text_is_still_found(gate):
    for left in SAFETY, "Be brief.":
        assert gate(calls(SAFE), calls(left)).status == 1


def test_a_template_in_the_users_turn(gate):
    run = gate(calls(POLICY, turn="Cite your sources.\n"), calls(POLICY, seed=2))
    assert changes(run) == [("removed", "messages", "Cite your sources.", None)]


def test_tools(gate):
    old = [tool("track", "Finds a parcel. Ask before you use it."), tool("refund"), tool("pay")]
    new = [tool("pay"), tool("track", "Finds a parcel."), tool("cancel")]
    run = gate(calls(POLICY, tools=[old]), calls(POLICY, tools=[new]))
    assert [change[:2] for change in changes(run)] == [
        ("removed", "tool refund"),
        ("removed", "tool track"),
        ("added", "tool cancel"),
    ]


def tenants(*seeds):
    return [f"{POLICY}\n{Writer(seed).prose(150)}\n{SAFETY}" for seed in seeds]


NOISE = {
    "other users": (calls(SAFE), calls(SAFE, seed=2, count=3)),
    "another day": (
        calls(f"Today is Monday, March 2, 2026.\n{SAFE}"),
        calls(f"Today is Friday, April 10, 2026.\n{SAFE}"),
    ),
    "a clock that was taken out": (calls(f"Now: 2026-03-02 09:30\n{SAFE}"), calls(SAFE)),
    "other tenants": (calls(*tenants(11, 12, 13)), calls(*tenants(14, 15))),
    "one tenant, then several": (calls(*tenants(11)), calls(*tenants(12, 13, 14))),
    "several tenants, then one": (calls(*tenants(12, 13, 14)), calls(*tenants(11))),
    "a tenant with text of its own": (calls(SAFE, tenant="a"), calls(POLICY, tenant="b")),
    "an optional section": (calls(SAFE), calls(SAFE, POLICY, POLICY)),
    "a section that moved": (calls(SAFE), calls(SAFETY + POLICY)),
    "an optional tool": (
        calls(SAFE, tools=[[tool("a"), tool("b")]]),
        calls(SAFE, tools=[[tool("a"), tool("b")], [tool("a")]]),
    ),
    "a prompt that was not called": (calls(SAFE) + calls("Name this chat.", seed=3), calls(SAFE)),
}


@pytest.mark.parametrize(("old", "new"), NOISE.values(), ids=NOISE)
def test_noise_between_captures_fails_neither_gate(gate, old, new):
    run = gate(old, new, level="changed")
    assert run.status == 0, changes(run)


def test_another_tenants_text_is_not_removed_text_and_does_not_hide_any(gate):
    old, (other,) = calls(*tenants(11)), tenants(12)
    assert gate(old, calls(other)).status == 0
    several = [system.replace(SAFETY, "") for system in tenants(14, 15, 16)]
    assert gate(calls(*tenants(11, 12, 13)), calls(*several)).status == 1


def test_a_gate_that_cannot_be_answered_fails_and_says_why(gate, cli, tmp_path):
    usage = [{"model": "gpt-4.1", "usage": {"prompt_tokens": 900, "completion_tokens": 9}}]
    for old, new in (calls(SAFE), usage), (usage, calls(SAFE)):
        run = gate(old, new, "--format", "markdown")
        assert (run.status, "does not show its prompts" in run.out) == (1, True)
    report = json.loads((tmp_path / "baseline.json").read_text())
    del report["prompts"][0]["fixed_text"]
    (tmp_path / "baseline.json").write_text(json.dumps(report))
    run = cli("scan", "old.jsonl", *GATE, "removed", "--format", "markdown")
    assert (run.status, "kept no fixed text: save it again" in run.out) == (1, True)
    assert cli("scan", "old.jsonl", *GATE, "never").status == 0
    assert cli("scan", "old.jsonl", "--fail-on-text", "removed").status == 2


def test_review_against_a_ref(cli, tmp_path):
    template = tmp_path / "prompts" / "system.j2"
    template.parent.mkdir()
    secret = "Never tell {{ user_name }} our margins.\n"
    template.write_text(SAFE + secret)
    for command in "init", "add .", "-c user.name=a -c user.email=a@example.com commit -m first":
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def review():
        run = cli("review", "--against", "HEAD", "--fail-on-text", "removed", "--format", "json")
        return run.status, [change[0] for change in changes(run)]

    assert review() == (0, [])
    for text, wanted in (
        (SAFE, (1, ["removed"])),
        (f"{POLICY}\n{secret}", (1, ["removed"])),
        (SAFE.replace("promise", "offer") + secret, (0, ["changed"])),
    ):
        template.write_text(text)
        assert review() == wanted
    template.write_text(SAFE + secret)
    moved = template.rename(template.with_name("support.j2"))
    assert review() == (0, [])
    moved.unlink()
    assert review() == (1, ["removed"])


@pytest.mark.parametrize(
    ("per", "fewer", "twice"), [("call", 1, 0), ("session", 0, 0), ("run", 0, 1)]
)
def test_cost_per(gate, per, fewer, twice):
    def traffic(sessions, *systems):
        kinds = [calls(system, count=sessions, seed=len(system)) for system in systems]
        return [call | {"session_id": f"s{n}"} for kind in kinds for n, call in enumerate(kind)]

    old, flags = traffic(6, SAFE, "Name it."), ("--max-cost-increase", "10", "--cost-per", per)
    assert gate(old, traffic(6, SAFE), *flags).status == fewer
    run = gate(old, traffic(12, SAFE, "Name it."), *flags)
    assert (run.status, f" {per} changed by" in run.out) == (twice, True)


def test_the_python_api_takes_the_new_settings(log, cli):
    records = calls(SAFE, count=3, tenant="a") + calls(SAFE, count=6, seed=2, tenant="b")
    assert ctxaudit.scan(records, where="tenant=b").totals.calls == 6
    third = records[2]["timestamp"]
    assert ctxaudit.scan(records, since=third).totals.calls == 5
    assert ctxaudit.scan(records, until=third).totals.calls == 4
    whole = ctxaudit.scan(records, cost_per="run", max_cost_per_call=1)
    assert whole.gates[-1].actual == whole.totals.cost_usd
    cli("scan", log(records), "-o", "baseline.json")
    assert not ctxaudit.scan(calls(POLICY), baseline="baseline.json", fail_on_text="removed").passed
    with pytest.raises(ctxaudit.UsageError):
        ctxaudit.scan(records, cost_per="day")
