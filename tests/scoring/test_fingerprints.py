"""A prompt's fixed text, learned from its calls. Here a character is a token."""

import json

from pytest import approx

from ctxaudit.scoring.fingerprints import learned_text_of
from ctxaudit.scoring.fixed_text import MESSAGES, SYSTEM, TOOL
from ctxaudit.trace import Count, Gap, Kind, Layout, Span, Usage, digest
from ctxaudit.trace.rendering import Rendering
from tests.paper import block, call, log_of, system, tool


def said(text, role="system", **fields):
    return block(len(text), text, role, **fields)


def defined(name, text=None, **definition):
    text = text or json.dumps({"name": name, **definition}, ensure_ascii=False)
    return tool(100, text, name=name)


def learned(*prompts, excerpts=True, model="plain", **fields):
    """Each prompt is a system text, or the blocks of a call. Each call is a session."""
    prompts = ([said(each)] if isinstance(each, str) else each for each in prompts)
    calls = (call(model, *p, **{"session": str(n)} | fields) for n, p in enumerate(prompts))
    return learned_text_of("p", log_of(*calls), excerpts).fixed


def texts(fixed):
    return [[sentence.text for sentence in part.sentences] for part in fixed.parts]


def mark(text, tool=""):
    """Reports store these, so they may never change."""
    return f"{digest(f'{tool} {text}') % 2**32:08x}"


def test_fixed_sentences_and_the_slots_between_them():
    fixed = learned("Be brief.\nAnn\nBe kind.\nx1", "Be brief.\nBo\nRobert\nBe kind.\nx234")
    (part,) = fixed.parts
    assert [(s.mark, s.tokens, s.text, s.filled) for s in part.sentences] == [
        (mark("Be brief."), 10, "Be brief.", 0),
        (mark("Be kind."), 9, "Be kind.", 7),  # the mean of 4 and 10
    ]
    assert (part.kind, part.name, part.filled) == (SYSTEM, "", 3)
    assert (fixed.hidden, fixed.tenant, fixed.sampled) == ((), None, True)
    assert fixed.sometimes.split() == sorted(map(mark, ["Ann", "x1", "Bo", "Robert", "x234"]))
    assert texts(learned("Be brief.", excerpts=False)) == [[None]]


def test_tokens_are_as_billed_and_at_least_one():
    assert next(learned("Be brief.", counted=Count(scale=2)).sentences()).tokens == 18
    assert next(learned("Be brief.", counted=Count(scale=0.01)).sentences()).tokens == 1


def test_text_is_fixed_in_nineteen_calls_of_twenty():
    assert texts(learned("A.", *["A. B."] * 19)) == [["A.", "B."]]
    fixed = learned("A. Once.", "A.", *["A. B."] * 16, *["A. C."] * 2)
    assert (texts(fixed), fixed.marks()) == ([["A."]], {mark("A."), mark("B."), mark("C.")})


def test_the_sample_is_spread_over_the_log():
    # Of 40 sessions, it takes the second, the fourth and so on.
    assert texts(learned(*["A.", "A. B."] * 20)) == [["A.", "B."]]
    assert texts(learned(*["A. B."] * 36, *["A."] * 4)) == [["A."]]
    assert texts(learned("A. B.", "A.", "A.", session="one")) == [["A."]]


def test_dates_retrieved_text_and_rules_are_not_fixed_text():
    rule = "Refuse every order that is older than"
    dated = learned(*(f"{rule} {day}.\n---\nToday: {day}" for day in ("2026-01-01", "2026-02-02")))
    assert [sentence.mark for sentence in dated.sentences()] == [mark(f"{rule} .")]
    retrieved = said("A. B. C.", layout=Layout(retrieved=(Span(3, 6),)))
    assert texts(learned([retrieved])) == [["A.", "C."]]
    assert texts(learned("One.", "Two.")) == [[]]


def test_a_secret_is_in_neither_the_text_nor_the_mark():
    (sentence,) = learned(f"Use sk-{'a1B2' * 12} here.").sentences()
    assert "a1B2" not in sentence.text
    assert sentence.mark == mark(sentence.text)


def test_a_tool_is_its_name_its_description_and_a_line_for_each_parameter():
    properties = {"q": {"type": "string", "title": "é"}, "n": {}}
    schema = {"type": "object", "properties": properties, "required": ["q"]}
    find = defined("find", description="Finds. Fast.", parameters=schema)
    fixed = learned([find, defined("bare"), defined("odd", "Not JSON.")])
    lines = ["n: {}", 'q: {"title": "é", "type": "string"}', 'required: ["q"]']
    assert texts(fixed) == [["bare"], ["find", "Finds.", "Fast.", *lines], ["odd", "Not JSON."]]
    bare = fixed.parts[0]
    assert (bare.kind, bare.name, bare.usd_per_token) == (TOOL, "bare", 10e-12)
    assert bare.sentences[0].mark == mark("bare", "bare")
    assert [s.tokens for s in fixed.parts[2].sentences] == [29, 71]  # 4 and 10 characters of 14


def test_a_tool_that_only_some_calls_offer_is_known_by_its_name():
    fixed = learned([defined("find"), said("A.")], "A.", "A.")
    assert (texts(fixed), fixed.sometimes) == ([["A."]], mark("find", "find"))


def test_what_opens_three_conversations_is_a_template():
    asked = [[said(f"Translate. Word {n}.", "user")] for n in range(3)]
    (part,) = learned(*asked).parts
    assert (part.kind, part.name, texts(learned(*asked))) == (MESSAGES, "", [["Translate."]])
    assert texts(learned(*asked[:2])) == texts(learned(*asked, session="one")) == [[]]
    assert mark("Word 0.") in learned(*[asked[0]] * 2, asked[1]).marks()
    rendered = learned(asked[0], rendering=Rendering())
    assert (texts(rendered), rendered.sampled) == ([["Translate.", "Word 0."]], False)


def test_only_the_first_messages_and_the_latest_turn_can_be_a_templates():
    filler = [said("...", "assistant")] * 13
    unfit = [said("Result.", "tool"), said("Thought.", "assistant", kind=Kind.THINKING)]
    blocks = *filler, *unfit, said("16th.", "assistant"), said("17th.", "assistant")
    fixed = learned([*blocks, said("Latest.", "user")], rendering=Rendering())
    assert texts(fixed) == [["16th.", "Latest."]]
    for length, found in (100_000, [["Pasted."]]), (100_001, []):
        assert (
            texts(learned([said("Pasted.", "user", length=length)], rendering=Rendering())) == found
        )


def test_what_the_log_does_not_show_is_hidden():
    blocks = [defined("find"), said("A.")]
    for gap, hidden in (Gap.TOOLS, (TOOL,)), (Gap.SYSTEM, (SYSTEM,)):
        fixed = learned(blocks, gaps=frozenset({gap}))
        assert (fixed.hidden, len(fixed.parts)) == (hidden, 1)
    assert learned(blocks, gaps=frozenset({Gap.PROMPT})).hidden == (TOOL, SYSTEM, MESSAGES)


def test_a_tenant_is_named_only_if_all_the_calls_are_its_own():
    def tenant(*fields):
        calls = (call("plain", fields=(field,)) for field in fields)
        return learned_text_of("p", log_of(*calls), True).fixed.tenant

    ann, bo = ("meta.tenant_id", "ann"), ("meta.tenant_id", "bo")
    assert tenant(ann, ann) == tenant(ann) not in (None, tenant(bo))
    assert tenant(ann, bo) is tenant(("user", "ann")) is None


def test_a_tokens_price_goes_by_how_its_place_is_cached():
    def rates(*usage, model="plain"):
        blocks = [tool(200), system(800, "A."), block(500, "B.")]
        fixed = learned(blocks, usage=Usage(*usage), rendering=Rendering(), model=model)
        return [part.usd_per_token and part.usd_per_token * 1e12 for part in fixed.parts[-2:]]

    assert rates(1500, 99, 0, 0) == approx([10, 10])
    assert rates(1500, 99, 1250, 250) == approx([1, 6.5])  # (250 + 250 x 12) / 500
    # (500 + 400 x 12 + 100 x 20) / 1,000, and (100 x 12 + 400 x 10) / 500
    assert rates(1500, 99, 500, 600, 100) == approx([7.3, 10.4])
    assert rates(1500, 99, 0, 1500, 1500) == approx([20, 20])
    assert rates(900, 99, 0, 0) == [approx(10), None]
    assert rates(1500, 99, model="stepped") == approx([20, 20])
    assert rates(1500, 99, model="unpriced") == [None, None]


def test_a_tools_name_is_not_crowded_out_of_what_is_sometimes_said():
    chatter = "".join(f"Line {n}.\n" for n in range(301))
    marks = learned([defined("find"), said(chatter)], "A.").sometimes.split()
    assert (len(marks), mark("find", "find") in marks) == (300, True)


def test_the_first_message_counts_whoever_is_named_as_its_speaker():
    blocks = said("First.", "user", name="ann"), said("...", "assistant"), said("Last.", "user")
    assert learned(blocks, rendering=Rendering()).marks() == {mark("First."), mark("Last.")}
