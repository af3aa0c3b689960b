from ctxaudit import config
from ctxaudit.assembly import load


def test_a_home_made_log_can_name_the_expected_answer_and_the_project(tmp_path):
    file = tmp_path / "ctxaudit.yaml"
    file.write_text("fields: {messages: q, model: m, expected: gold, project: app.name}\n")
    entry = {"q": "Where?", "m": "gpt-4o", "gold": ["Ulm", "Kiel"], "app": {"name": "shop"}}
    (call,) = load([entry], config.load(file), None).calls
    assert (call.expected, call.project) == (("Ulm", "Kiel"), "shop")
