import pytest

from tests.served import SHAPES, served
from tests.traffic import Writer

RULE = "unfilled-placeholder"
ROLE = "You answer questions about parcels.\n"


def calls(systems=(ROLE,), turns=("",), reply="It is on its way.", shape="chat"):
    """Eight calls, which take the systems and the turns in rotation."""
    writer = Writer(3)
    return [
        served(
            shape,
            20 * n,
            systems[n % len(systems)],
            [f"{turns[n % len(turns)]}{writer.prose(12)}", reply],
        )
        | {"prompt_id": "parcels"}
        for n in range(8)
    ]


@pytest.fixture
def found(cli, log):
    def run(records):
        report = cli("scan", log(records), "--select", RULE, "--format", "json").json
        return [
            (finding["severity"], finding["calls"], finding["locations"][0]["excerpt"]["span"])
            for finding in report["findings"]
        ]

    return run


@pytest.mark.parametrize("shape", SHAPES)
def test_in_every_api(found, shape):
    records = calls(turns=["Context:\n{context}\n\nQuestion: "], shape=shape)
    assert found(records) == [("error", 8, "{context}")]


@pytest.mark.parametrize(
    "slot",
    [
        *("{shop}", "{{ shop }}", "{{shop.name | upper}}", "{{{shop}}}", "${shop}", "#{shop}"),
        *("{{.Shop}}", "{{$shop}}", "%(shop)s", "<%= shop %>", "$shop_name", "{店名}"),
        *("[object Object]", "<no value>", "<app.Shop object at 0x7f3a2c1d9e50>"),
    ],
)
def test_each_syntax(found, slot):
    assert found(calls([f"You work for {slot} and are polite."])) == [("warning", 8, slot)]


@pytest.mark.parametrize(
    ("line", "span"),
    [
        ("Customer name: None", "None"),
        ("Plan: undefined", "undefined"),
        ("The balance is $NaN today.", "NaN"),
        ("<context>\nnull\n</context>", "null"),
        ("Context:\n```\n{context}\n```", "{context}"),
        ("Output format:\nPlain text.\n\nContext:\n{context}", "{context}"),
        ("你是{company}的客服。", "{company}"),
        ("Имя клиента: None", "None"),
    ],
)
def test_what_needs_no_other_call(found, line, span):
    assert [shown for _, _, shown in found(calls([ROLE + line]))] == [span]


@pytest.mark.parametrize("zone", ["systems", "turns"])
@pytest.mark.parametrize("value", ["None", "null", "undefined", "NaN", "%s", "{0}", "[[stadt]]"])
def test_a_slot_that_other_calls_fill(found, zone, value):
    texts = [f"Der Kunde wohnt in {city} und fragt:\n" for city in ("Ulm", "Kiel", "Jena", value)]
    assert found(calls(**{zone: texts})) == [("warning", 2, value)]


@pytest.mark.parametrize(
    "line",
    [
        'Reply as {"answer": "...", "source": null}.',
        "Reply in this format:\n\nDear {name},\n\nYour parcel {number} is late.",
        "Responde con este formato:\nEstado: {estado}",
        "请按以下格式回答:\n状态: {status}",
        "## Example\nUser: Where is {number}?\nYou: In Ulm.",
        "<example>\nHello {name}\n</example>",
        "Keep placeholders as they are, so {name} stays.",
        "Call GET /parcels/{id}/events or `track({id})`.",
        "```python\nprint(f'{total}')\nlimit: None\n```",
        "Use \\frac{ab}{cd} and x^{10}. Prices are in $USD, 5% off.",
        "Return None if it is lost. None of this is null or undefined.",
        "Allergies: None\nSurcharge: None\nparent: null",
        'Greet with "Hello {name}".',
        "End your answer with {tracking_number}.",
    ],
)
def test_what_is_meant(found, line):
    assert not found(calls([ROLE + line]))


def test_a_format_in_any_language_is_known_by_the_replies_that_follow_it(found):
    system = [f"{ROLE}Vastaa näin.\nTila: {{tila}}"]
    assert found(calls(system))
    assert not found(calls(system, reply="Tila: matkalla"))


@pytest.mark.parametrize(
    ("turn", "span"),
    [("Ticket:\nNone", "None"), ("undefined", "undefined"), ("{review}", "{review}"), ("None", "")],
)
def test_a_slot_that_is_all_that_is_asked(found, turn, span):
    records = [served("chat", 20 * n, ROLE, [turn, "Late."]) for n in range(8)]
    assert found(records) == ([("error", 8, span)] if span else [])


def test_none_may_be_an_answer(found):
    assert not found(calls([f"{ROLE}Allergies: {value}" for value in ("nuts", "None")]))


@pytest.mark.parametrize("wrapper", ["", "The user wrote:\n"])
@pytest.mark.parametrize(
    "pasted", ["Fix mine.\nContext:\n{context}\n", "Why [object Object] here? ", "{count} left. "]
)
def test_a_user_may_paste_a_template(found, wrapper, pasted):
    assert not found(calls(turns=[wrapper + text for text in ("", "", "", pasted)]))


def test_a_tools_result_is_not_judged(found):
    records = calls()
    for record in records:
        call = {"id": "c", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        record["request"]["messages"] += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "Context:\n{context}"},
        ]
    assert not found(records)


def test_a_template_that_was_never_sent_is_quiet(cli, tmp_path):
    (tmp_path / "system.prompt.txt").write_text(f"{ROLE}Context:\n{{context}}\n")
    for command in "scan", "review":
        run = cli(command, "system.prompt.txt", "--model", "gpt-4o", "--format", "json")
        assert run.json["totals"]["calls"] == 1
        assert RULE not in [finding["rule"] for finding in run.json["findings"]]


def test_losing_the_context_never_raises_the_score(cli, log):
    writer = Writer(5)
    policy = writer.prose(2000)

    def score(contexts):
        records = calls([f"Context:\n{context}\n\n{policy}" for context in contexts])
        return cli("scan", log(records), "--format", "json").json["score"]

    filled = [writer.prose(200) for _ in range(8)]
    assert score(["{context}"]) < score([*filled[:7], "{context}"]) < score(filled) < 100


@pytest.mark.parametrize(
    ("first", "last", "spans"),
    [
        ("{long}\nContext: None\n{long}", "{long}", []),
        ("[object Object]", "{long}", ["[object Object]"]),
        ("{long}\nCustomer name: None", "{long}", ["None"]),
        ("{long}", "{long}\nCustomer name: None", ["None"]),
    ],
)
def test_the_middle_of_a_passage_is_not_judged(found, first, last, spans):
    passages = [each.format(long=Writer(1).prose(150)) for each in (first, "{long}", last)]
    context = "".join(f"[Source {n}]\n{each}\n\n" for n, each in enumerate(passages, 1))
    assert [shown for _, _, shown in found(calls([f"{ROLE}\n{context}"]))] == spans
