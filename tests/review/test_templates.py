import json

import pytest

from tests.review.trees import POLICY, marked, prose, warnings


def indented(text, spaces):
    return text.replace("\n", "\n" + " " * spaces)


PROMPTS = {
    "inheritance": {
        "prompts/base.j2": "{% block top %}Hi.{% endblock %}\n{% block rules %}{% endblock %}",
        "prompts/a.j2": '{% extends "base.j2" %}\n{% block top %}{{ super() }}\n'
        "{{ now.isoformat() }} <-\n{% endblock %}{% block rules %}" + POLICY + "{% endblock %}",
    },
    "a macro": {
        "prompts/parts/m.j2": "{% macro greet(who) -%}\n\nHello {{ who }}. <-\n{% endmacro %}",
        "prompts/a.j2": '{% from "parts/m.j2" import greet %}{{ greet(user.name) }}' + POLICY,
    },
    "a condition and a loop": {
        "prompts/a.jinja": "{# note #}\n{% if documents %}\n{% for d in documents %}\n"
        "{{ loop.index }}. {{ d.text | trim }} <-\n{% endfor %}{% endif %}\n" + POLICY
    },
    "format": {
        "prompts/a.md": f'---\ntitle: A\n---\nReply {{"a": 1}}.\n{{timestamp}} <-\n{POLICY}'
    },
    "mustache": {
        "system_prompt.txt": f"{{{{#user}}}}\nFor {{{{user_name}}}} <-\n{{{{/user}}}}{POLICY}"
    },
    "by its words": {"t/x.j2": f"You are a clerk.\n{{{{ session_id }}}} <-\n{POLICY}"},
    "dotprompt": {
        "a.prompt": '---\nmodel: googleai/gemini-2.5-flash\n---\n{{role "system"}}\n'
        '{{#if vip}}Hi{{else}}Ho{{/if}} {{requestId}} <-\n{{> rules}}\n{{role "user"}}{{question}}',
        "_rules.prompt": POLICY,
    },
    "github": {
        "a.prompt.yml": "model: openai/gpt-4o\nmessages:\n  - role: system\n    content: |\n"
        f"      For {{{{who}}}} <-\n      {indented(POLICY, 6)}\n"
        "testData:\n  - who: Ann\n  - who: Bo\n"
    },
    "promptfoo": {
        "promptfooconfig.yaml": "prompts: [file://p/a.txt]\nproviders: [openai:chat:gpt-4o]\n"
        "tests:\n  - vars: {topic: cats}\n  - vars: {topic: dogs}\n",
        "p/a.txt": f"About {{{{topic}}}}. <-\n{POLICY}",
    },
    "a setting": {"prompts/a.j2": f"You work for {{{{ company }}}} on {{{{ today }}}}.\n{POLICY}"},
    "a question last": {"prompts/a.txt": f"{POLICY}\n{{context}}\nQuestion: {{question}}\nAnswer:"},
}
CLOCKED = f"Made at {{{{ now }}}}.\n{POLICY}"
OTHERS = {
    "templates/page.html.j2": CLOCKED,
    "templates/system.j2": f"<html><body>{CLOCKED}</body></html>",
    "roles/web/templates/system.j2": CLOCKED,
    "templates/agent.conf.j2": CLOCKED,
    "charts/app/templates/NOTES.txt": CLOCKED,
    "emails/welcome.j2": f"You are a member.\n{CLOCKED}",
    "docs/prompts/guide.md": CLOCKED,
    "prompts/README.md": CLOCKED,
    "notes/system-design.md": CLOCKED,
    "build/prompts/a.j2": CLOCKED,
    ".gitignore": "build/\n",
}


@pytest.mark.parametrize("files", PROMPTS.values(), ids=PROMPTS)
def test_a_template_is_rendered_with_its_lines(review, files):
    report = review(files)
    assert warnings(report) == marked("dynamic-prefix", files)
    assert [budget["fixed_tokens"] > 1500 for budget in report["budgets"]] == [True]
    assert report["skipped"] == []


def test_what_is_no_prompt_is_passed_over(review, cli):
    assert review(OTHERS)["budgets"] == []
    assert cli("review").out.startswith("No prompts found")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(review, encoding):
    text = f"---\nname: a\n---\nsystem:\n{CLOCKED}\nuser:\n{{{{ question }}}}\n"
    assert review({"a.prompty": text}) == review(
        {"a.prompty": text.replace("\n", "\r\n").encode(encoding)}
    )


def test_the_saving_is_that_of_one_call_in_steady_traffic(review):
    report = review({"prompts/a.j2": CLOCKED}, "--model", "gpt-4o")
    [budget], [finding] = report["budgets"], report["findings"]
    assert report["totals"]["calls"] == 1
    assert report["totals"]["input_tokens"] == budget["input_tokens"]
    assert (budget["cacheable_tokens"], budget["room"]) == (0, 128_000 - budget["input_tokens"])
    worked = budget["fixed_tokens"] * (2.50 - 1.25) / 1e6  # the cache reads in steps of 128
    assert finding["saving_usd"] == pytest.approx(worked, rel=0.05)


def test_values_size_the_slots_and_choose_the_branches(review):
    template = (
        POLICY
        + "{% if long %}"
        + prose(50, 1)
        + "{% endif %}{% for d in docs %}\n{{ d }}{% endfor %}"
    )
    files = {
        "prompts/a.j2": template,
        "v.json": json.dumps({"long": False, "docs": [prose(20, 2), prose(20, 3)]}),
    }
    [without], [given] = review(files)["budgets"], review(files, "--vars", "v.json")["budgets"]
    assert [slot["tokens"] for slot in without["slots"]] == [None]
    assert given["fixed_tokens"] < without["fixed_tokens"] - 500
    assert (
        given["input_tokens"] - given["fixed_tokens"]
        == sum(s["tokens"] for s in given["slots"])
        > 450
    )


@pytest.mark.parametrize(("second", "mark"), [("Bo", "<-"), ("Ann", "")])
def test_cases_show_what_changes_better_than_a_name(review, second, mark):
    files = {
        "prompts/a.j2": f"{{{{ who }}}} {mark}\n{POLICY}",
        "v.yaml": f"- who: Ann\n- who: {second}",
    }
    assert warnings(review(files, "--vars", "v.yaml")) == marked("dynamic-prefix", files)


def test_an_mcp_servers_tools_are_counted(review):
    tools = [{"name": f"t{n}", "description": prose(9, n), "inputSchema": {}} for n in range(30)]
    files = {
        "prompts/a.txt": POLICY,
        "t.json": json.dumps({"jsonrpc": "2.0", "result": {"tools": tools}}),
    }
    report = review(files, "--tools", "t.json")
    assert report["budgets"][0]["tool_tokens"] > 3000
    assert warnings(report) == ["unconditional-tools prompts/a.txt:1"]


@pytest.mark.parametrize("flag", ["--vars", "--tools"])
@pytest.mark.parametrize("text", ['{"a": ', "[1]"])
def test_a_bad_sample_file_is_named(cli, plant, flag, text):
    plant({"v.json": text})
    done = cli("review", flag, "v.json")
    assert (done.status, done.err[:16]) == (2, "ctxaudit: v.json")


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}",
        "{{ 'x' * 99999999999 }}",
        "{% set n = namespace(s='xx') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        '{% include "a.j2" %}',
        '{% include "../../secret.txt" %}',
        '{% include "link.txt" %}',
        '{% include "../.env" %}',
        "{% if %}",
        "{{ " + "(" * 5000,
    ],
    ids=lambda template: template[:24],
)
def test_a_hostile_template_is_named_and_reads_nothing(cli, plant, tmp_path, monkeypatch, template):
    plant({"secret.txt": POLICY, "app/.env": POLICY, "app/prompts/a.j2": f"Hi.\n{template}"})
    (tmp_path / "app/prompts/link.txt").symlink_to(tmp_path / "secret.txt")
    monkeypatch.chdir(tmp_path / "app")
    report = cli("review", "--format", "json").json
    assert [skip["file"] for skip in report["skipped"]] == ["prompts/a.j2"]
    assert report["totals"]["input_tokens"] < 20
    assert cli("review", "--strict").status == 2


def test_a_template_reaches_no_python_object(review, tmp_path):
    template = "Hi {{ 9**9**9 }} {{ cycler.__init__.__globals__.os.mkdir('made') }} {{ 'a'|center(10**12) }}"
    assert review({"prompts/a.j2": template})["totals"]["input_tokens"] < 50
    assert not (tmp_path / "made").exists()
