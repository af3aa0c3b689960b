"""Rules that users write, the rules commands, and the generated manual."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from ctxaudit.audit.rulebook import SCHEMA
from ctxaudit.measures import MEASURES
from ctxaudit.measures.introspection import measures_of
from tests.traffic import Writer, agent, message, openai

ROOT = Path(__file__).parents[2]
HEAD = "id: mine\ncategory: budget\n"
SOUND = "when: {warning: calls.count}\nmessage: Found.\n"
HELLO = [openai(0, messages=[message("user", "Hello")])]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return write


@pytest.fixture
def scan(cli, log, write):
    def scan(rule, records):
        write("mine/rule.yaml", HEAD + rule)
        run = cli("scan", log(records), "--rules", "mine", "--select", "mine", "--format", "json")
        assert run.status in (0, 1), run.err
        return run.json

    return scan


def test_every_built_in_rule_is_sound_and_passes_both_fixtures(cli):
    report = cli("rules", "test", "--format", "json").json
    assert [each for each in report["fixtures"] if each["failure"]] == []
    tried = {(each["rule"], Path(each["file"]).name[:4]) for each in report["fixtures"]}
    rules = (ROOT / "rules").glob("*.yaml")
    assert tried == {(rule.stem, kind) for rule in rules for kind in ("fire", "near")}


def test_every_built_in_rule_is_explained(cli):
    for rule in cli("rules", "list", "--format", "json").json["rules"]:
        assert all(rule[key] for key in ("summary", "why", "example", "fix")), rule["id"]
        assert "{{" not in rule["fix"]


def test_every_measure_is_documented():
    for group in MEASURES.values():
        assert [name for name, member in measures_of(group).items() if not member.doc] == []


def test_the_generated_pages_are_current():
    for name, page in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page, "run: python docs/generate.py"


def test_the_published_schema_is_valid():
    Draft202012Validator.check_schema(json.loads(SCHEMA.read_bytes()))


def test_the_manual_works_as_written(cli, write):
    manual = (ROOT / "docs/writing-rules.md").read_text()
    files = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", manual, re.M | re.S))
    for name, text in files.items():
        write(name, text)
    commands = re.search(r"```sh\n(.*?)```", manual, re.S)[1].splitlines()
    runs = [cli(*shlex.split(command)[1:]) for command in commands]
    assert [run.status for run in runs] == [0, 0, 0]
    assert "2 passed, 0 failed" in runs[0].out
    assert "system-budget has no fixtures" in runs[0].out
    name = "my-rules/card-in-query.yaml"
    write(name, files[name].replace("text.matches", "text.match"))
    assert re.search(r"```text\n(.*?)```", manual, re.S)[1] in cli("rules", "test", "my-rules").err


@pytest.mark.parametrize(
    ("rule", "line", "said"),
    [
        ("when: {warning: true}\nmesage: x\n", 4, "Did you mean 'message'?"),
        ("when: {warn: true}\nmessage: x\n", 3, "Did you mean 'warning'?"),
        ("confidence: hihg\n" + SOUND, 3, "Did you mean 'high'?"),
        ("when: [\n", 4, "not valid YAML"),
        ("version: 2\nnovelty: 1\n" + SOUND, 3, "Upgrade ctxaudit"),
        ("when: {warning: calls.count >}\nmessage: x\n", 3, "not a valid expression"),
        ("when: {warning: '{{ calls.count }}'}\nmessage: x\n", 3, "takes no braces"),
        (SOUND + "details: |\n  fine\n  {{ calls.count }\n", 7, "not a valid template"),
        (SOUND + "details: |\n  fine\n  {{ calls.cuont }}\n", 7, "Did you mean 'count'?"),
        (SOUND + "fix: '{{ windw.use }}'\n", 5, "Did you mean 'window'?"),
        (SOUND + "params: {most: 1}\nfix: '{{ mots }}'\n", 6, "Did you mean 'most'?"),
        (SOUND + "fix: '{{ 1 | numbr }}'\n", 5, "Did you mean 'number'?"),
        (SOUND + "fix: '{{ 1 is definde }}'\n", 5, "Did you mean 'defined'?"),
        (SOUND + "let: {a: window.overflows, b: a + a}\nfix: '{{ b.shar }}'\n", 6, "'share'?"),
        (SOUND + "evidence: window.fuller_than\n", 5, "must be called: fuller_than(share)"),
        (SOUND + "evidence: window.fuller_than()\n", 5, "missing a required argument"),
        (SOUND + "evidence: window.fuller_than(shar=1)\n", 5, "Did you mean 'share'?"),
        (SOUND + "evidence: window.fuller_than('1')\n", 5, "must be a number"),
        (SOUND + "evidence: window.overflows()\n", 5, "without brackets"),
        (SOUND + "evidence: window.use\n", 5, "gives hits"),
        (SOUND + "evidence: window\n", 5, "is a group"),
        (SOUND + "evidence: calls._log\n", 5, "no measure of calls"),
        (SOUND + "evidence: zones.over('sytem', 1)\n", 5, "Did you mean 'system'?"),
        (SOUND + "evidence: text.matches('query', '(')\n", 5, "not a valid regular expression"),
        (SOUND + "evidence: text.matches('query', '\\bx')\n", 5, "backspace"),
        (SOUND + "evidence: text.lacks('query', p)\nparams: {p: '['}\n", 6, "regular expression"),
        (SOUND + "let:\n  a: b\n  b: a + 1\n", 6, "a -> b -> a"),
        (SOUND + "params: {a: 1}\nlet: {a: 2}\n", 6, "a parameter already"),
        (SOUND + "fix: '{{ saving.usd }}'\n", 5, "needs the rule to have a remedy"),
        (SOUND + "remedy: {change: reserve-ouput}\n", 5, "Did you mean 'reserve-output'?"),
        (SOUND + "remedy: {change: reserve-output, with: {margn: 1}}\n", 5, "'margin'?"),
        (SOUND + "remedy: {change: history-window}\n", 5, "needs 'turns'"),
        (SOUND + "remedy: {change: history-window, with: {turns: saving.usd}}\n", 5, "itself"),
        (SOUND + "silences:\n- context-overflow\n- window-presure\n", 7, "'window-pressure'?"),
    ],
)
def test_a_mistake_is_reported_before_any_log_is_read(cli, write, rule, line, said):
    write("mine/rule.yaml", HEAD + rule)
    run = cli("scan", "no-such-log.jsonl", "--rules", "mine")
    assert run.status == 2
    assert f"mine/rule.yaml:{line}: " in run.err
    assert said in run.err


def test_mistakes_are_reported_together(cli, write):
    write("mine/rule.yaml", HEAD + "when: {warning: calls.cuont}\nmessage: '{{ nope }}'\n")
    assert len(cli("rules", "list", "--rules", "mine").err.splitlines()) == 2


def test_folders_and_ids_must_be_right(cli, write):
    assert "no folder of rules at mine" in cli("rules", "list", "--rules", "mine").err
    write("mine/notes.txt", "")
    assert "holds no rule" in cli("rules", "list", "--rules", "mine").err
    write("mine/a.yaml", HEAD + SOUND)
    assert cli("rules", "list", "--rules", "mine", "--rules", Path("mine").resolve()).status == 0
    write("mine/b.yml", HEAD + SOUND)
    assert "b.yml:1: the id 'mine' is taken by mine/a.yaml" in cli("rules", "test", "mine").err


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("params: {mine: {most: lots}}", "'most' of mine must be a number"),
        ("params: {mine: {most: true}}", "'most' of mine must be a number"),
        ("params: {mine: {mots: 2}}", "Did you mean 'most'?"),
        ("params: {mine: {pattern: '('}}", "not a valid regular expression"),
        ("ignore: [mien]", "Did you mean 'mine'?"),
        ("suppressions: [{rule: mien, reason: Known.}]", "Did you mean 'mine'?"),
    ],
)
def test_a_wrong_setting_is_blamed_on_its_line(cli, write, setting, said):
    params = "params: {most: 1, pattern: x}\nevidence: text.matches('query', pattern)\n"
    write("mine/rule.yaml", HEAD + SOUND + params)
    write("ctxaudit.yaml", f"rules: [mine]\n{setting}\n")
    run = cli("scan", "no-such-log.jsonl")
    assert (run.status, "ctxaudit.yaml:2: " in run.err, said in run.err) == (2, True, True)


def test_show_gives_the_configured_rule(cli, write):
    write("ctxaudit.yaml", "params: {window-pressure: {max_share: 0.5}}")
    shown = cli("rules", "show", "window-pressure").out
    assert all(part in shown for part in ("What", "Why", "Example", "Fix", "max_share: 0.5"))
    data = cli("rules", "show", "window-pressure", "--format", "json").json
    assert (data["schema_version"], data["params"]) == (1, {"max_share": 0.5})
    assert "Did you mean 'window-pressure'?" in cli("rules", "show", "window").err


def test_each_way_that_a_fixture_fails(cli, write):
    write(
        "mine/rule.yaml", HEAD + "when: {info: \"text.matches('reply', 'Done')\"}\nmessage: Hit\n"
    )
    silent = openai(0, "No.", messages=[message("user", "Hello")])
    write("fixtures/mine/fires-1.jsonl", json.dumps(silent))
    write("fixtures/mine/fires-2.jsonl", "{")
    write("mine/fixtures/mine/near-miss-1.jsonl", json.dumps(HELLO[0]))
    write("mine/fixtures/mine/near-miss-2.json", json.dumps(silent["request"]))
    write("mine/fixtures/mine/ctxaudit.yaml", "")
    run = cli("rules", "test", "mine")
    assert run.status == 1
    for said in "did not fire", "no call", "it fired: Hit", "needs replies", "0 passed, 4 failed":
        assert said in run.out


def test_a_rule_with_a_remedy_and_no_version(scan):
    writer = Writer(1)
    rule = """
for: session
params: {min_tools: 8, min_unused_tokens: 1000}
when:
  warning: tools.loaded >= min_tools and tools.unused_tokens >= min_unused_tokens
message: "{{ tools.unused.worst.count }} of {{ tools.loaded }} tools are never used."
why: ...
fix: ...
remedy: {change: defer-tools}
"""
    records = agent(writer, 6, writer.prose(1500), writer.tools(20), used=2)
    (finding,) = scan(rule, records)["findings"]
    assert finding["message"] == "18 of 20 tools are never used."
    assert finding["saving_usd"] > 0


def test_a_name_is_evaluated_only_where_it_is_reached(scan):
    rule = "let: {w: window.overflows.worst}\nwhen: {warning: window.overflows and w.tokens}\n"
    assert scan(rule + "message: x\n", HELLO)["findings"] == []


def test_a_rule_that_fails_on_a_log_is_named(cli, log, write):
    write("mine/rule.yaml", HEAD + "when: {info: window.overflows.worst}\nmessage: x\n")
    run = cli("scan", log(HELLO), "--rules", "mine")
    assert (run.status, "mine/rule.yaml" in run.err, "no hits" in run.err) == (2, True, True)


def every_zone():
    sources = "".join(f"[Source {n}] Parcel {n} is in RETRIEVED depot.\n\n" for n in range(1, 4))
    use = {"id": "a", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        message("system", "Be brief, SYSTEM.\n<memory>\nLikes MEMORY tea.\n</memory>"),
        message("user", "An earlier HISTORY question."),
        message("assistant", "An answer."),
        message("user", f"<context>\n{sources}</context>\n\nQuestion: where is my QUERY?"),
        message("assistant", None) | {"tool_calls": [use]},
        message("tool", "Two TOOL_RESULTS found.") | {"tool_call_id": "a"},
    ]
    tools = [{"type": "function", "function": {"name": "find", "description": "Finds TOOLS."}}]
    return [openai(0, "The REPLY.", messages=messages, tools=tools)]


ZONES = "system", "tools", "memory", "retrieved", "history", "tool_results", "query", "reply"


@pytest.mark.parametrize("zone", ZONES)
def test_a_pattern_sees_its_own_zone_and_no_other(scan, zone):
    others = "|".join(rf"\b{other.upper()}\b" for other in ZONES if other != zone)
    rule = f"""
params: {{zone: {zone}, own: '{zone.upper()}', others: '{others}'}}
when: {{warning: "text.matches(zone, own) and text.lacks(zone, others)"}}
evidence: text.matches(zone, own)
message: Found.
"""
    (finding,) = scan(rule, every_zone())["findings"]
    assert finding["locations"][0]["excerpt"]["span"] == zone.upper()


def test_a_zone_over_its_budget(scan):
    writer = Writer(1)
    records = agent(writer, 5, writer.prose(300), writer.tools(2), result=200)
    rule = """
let: {over: "zones.over('tool_results', 600)"}
when: {warning: over}
evidence: over
message: "{{ over.worst.tokens == zones.tokens('tool_results') }} {{ zones.share('memory') }}"
"""
    (finding,) = scan(rule, records)["findings"]
    assert (finding["calls"], finding["message"]) == (2, "True 0.0")
    assert finding["locations"][0]["line"] == 5


@pytest.mark.parametrize(
    ("value", "complaint"),
    [("calls.count > '5'", "compared with text"), ("1 / (calls.count - 1)", "division by zero")],
)
def test_a_failing_expression_is_placed_by_its_line(cli, log, write, value, complaint):
    write("mine/rule.yaml", f"{HEAD}when: {{warning: it}}\nlet:\n  it: {value}\nmessage: Found.\n")
    error = cli("scan", log(HELLO), "--rules", "mine").err
    assert "rule.yaml:5:" in error and complaint in error


@pytest.mark.parametrize(
    ("rule", "given", "wanted"),
    [
        ("oversized-tool-result", "max_tokens: -1", "0 or more"),
        ("oversized-tool-result", "max_tokens: .nan", "0 or more"),
        ("oversized-tool-result", "window_share: -1", "from 0 to 1"),
        ("window-pressure", "max_share: 85", "from 0 to 1"),
        ("fixed-chunk-count", "min_questions: 0", "1 or more"),
    ],
)
def test_a_parameter_out_of_range_is_refused_before_any_log(cli, write, rule, given, wanted):
    write("ctxaudit.yaml", f"params:\n  {rule}:\n    {given}\n")
    said = cli("scan", "missing.jsonl").err
    assert "ctxaudit.yaml:3: " in said
    assert wanted in said


@pytest.mark.parametrize(
    ("tokens", "default", "override", "place"),
    [("-5", 9, 9, "rule.yaml:6"), ("cap", -5, 9, "rule.yaml:5"), ("cap", 9, -5, "ctxaudit.yaml:1")],
)
def test_a_change_takes_no_negative_number(cli, write, tokens, default, override, place):
    remedy = f"remedy: {{change: cap-results, with: {{tokens: {tokens}}}}}\n"
    write("mine/rule.yaml", f"{HEAD}{SOUND}params: {{cap: {default}}}\n{remedy}")
    write("ctxaudit.yaml", f"params: {{mine: {{cap: {override}}}}}")
    said = cli("scan", "missing.jsonl", "--rules", "mine").err
    assert f"{place}: 'tokens' of cap-results must be 0 or more" in said


def test_show_words_the_fix_on_the_fixture_whatever_the_thresholds(cli, write):
    write("ctxaudit.yaml", "params: {dynamic-prefix: {min_stranded: 999999}}")
    fix = cli("rules", "show", "dynamic-prefix").out.partition("Fix, for example\n")[2]
    assert "clock" in fix
    assert not set("[<|") & set(fix.partition("\n\n")[0])


def test_show_prints_the_template_until_there_is_a_fixture(cli, write):
    write("mine/rule.yaml", HEAD + SOUND + "fix: Mend all {{ calls.count }}.\n")
    assert "Mend all {{ calls.count }}." in cli("rules", "show", "mine", "--rules", "mine").out
    write("mine/fixtures/mine/fires.jsonl", json.dumps(HELLO[0]))
    assert "Mend all 1." in cli("rules", "show", "mine", "--rules", "mine").out


def test_a_failure_points_at_the_parameter_that_was_changed(cli, log, write):
    rule = "params: {parts: 2}\nwhen: {info: calls.count / parts}\nmessage: Found.\n"
    write("mine/rule.yaml", HEAD + rule)
    write("ctxaudit.yaml", "rules: [mine]\nparams: {mine: {parts: 0}}\n")
    said = cli("scan", log(HELLO)).err
    assert "ctxaudit.yaml:2: with parts: 0, rule mine failed" in said
    assert "rule.yaml:4" in said
