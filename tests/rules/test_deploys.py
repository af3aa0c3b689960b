"""An application changes during a long log. That hides no fault, and is none."""

import pytest

from tests import agents
from tests.traffic import Writer, claude, message, moment, openai, text


@pytest.fixture
def scan(cli, log):
    return lambda records, *flags: cli("scan", log(records), "--format", "json", *flags).json


def raised(report):
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


def edited(layout, count, edits=5, every=40, rollout=0):
    """A prompt of which some sentences are rewritten. In a `rollout` the old ones come back."""
    writer = Writer(1)
    sentences = [writer.sentence() for _ in range(150)]
    for n in range(every * (edits + 1)):
        if n % every == 0:
            old = list(sentences)
            for place in writer.sample(range(1, 150), count):
                sentences[place] = writer.sentence()
        body = old if n > every and n % every < rollout and n % 2 else sentences
        sent = layout(f"Time: {moment(10 * n)}\n", " ".join(body) + "\n")
        yield openai(10 * n, messages=[*sent, message("user", writer.prose(30))])


@pytest.mark.parametrize("role, count", [("system", 3), ("system", 25), ("user", 10)])
def test_edits_of_a_prompt_hide_no_clock_and_little_of_its_saving(scan, role, count):
    def layout(clock, body):
        return [message(role, clock + body)]

    [steady], [finding] = (scan(list(edited(layout, n)))["findings"] for n in (0, count))
    assert finding["rule"] == "dynamic-prefix"
    assert finding["message"].startswith("A clock")
    assert 0.9 < finding["saving_usd"] / steady["saving_usd"] < 1.02


@pytest.mark.parametrize("role", ["system", "user"])
def test_edits_of_a_prompt_whose_clock_comes_last_are_no_fault(scan, role):
    report = scan(list(edited(lambda clock, body: [message(role, body + clock)], 10)))
    assert report["findings"] == []
    assert report["gauges"]["cache_read_share"]["min"] > 0.9


def test_a_clock_to_the_minute_is_no_edit_however_busy_the_minute(scan):
    writer, records = Writer(1), []
    body = writer.prose(1500)
    for user in range(40):
        history, name = [], writer.id()
        for turn in range(6):
            at, reply = 70 * (turn + user / 40), writer.prose(400)
            system = f"Current time: {moment(at)[:16]}\n{body}\nCustomer id: {name}"
            history.append(message("user", writer.prose(100)))
            records.append(openai(at, reply, messages=[message("system", system), *history]))
            history.append(message("assistant", reply))
    [finding] = scan(records)["findings"]
    assert (finding["rule"], finding["severity"]) == ("dynamic-prefix", "warning")


@pytest.mark.parametrize("changes", [{"edits": 20, "every": 12}, {"edits": 7, "rollout": 6}])
def test_nor_do_frequent_edits_or_rollouts(scan, changes):
    def layout(clock, body):
        return [message("system", clock + body)]

    steady, report = (scan(list(edited(layout, n, **changes))) for n in (0, 4))
    assert [finding["rule"] for finding in raised(report)] == ["dynamic-prefix"]
    assert report["totals"]["saving_usd"] > 0.88 * steady["totals"]["saving_usd"]


def test_slow_fillings_that_take_turns_are_no_edits(scan):
    writer, records = Writer(1), []
    fixed, values = [writer.prose(size) for size in (30, 30, 2500)], ["", "", ""]
    for n in range(240):
        for slot in (slot for slot in range(3) if not n or n % 30 == 10 * slot):
            values[slot] = f"The value of this setting is {writer.id()}."
        system = "\n".join(line for pair in zip(values, fixed, strict=True) for line in pair)
        sent = [message("user", writer.prose(20))]
        records.append(claude(20 * n, system=[text(system, True)], messages=sent))
    assert [finding["rule"] for finding in raised(scan(records))] == ["dynamic-prefix"]


@pytest.mark.parametrize("old, new, count", [(16_000, 70_000, 1), (60_000, 16_000, 0)])
def test_a_start_is_judged_by_the_latest_model(scan, old, new, count):
    writer, lines = Writer(1), []
    for day in range(10):
        head, model = (old, "claude-sonnet-4-5") if day < 8 else (new, "claude-sonnet-4-6")
        lines += agents.claude_code(writer, start=day * agents.DAY, head=head, model=model)
    assert len(raised(scan(lines, "--select", "large-session-start"))) == count


def test_a_start_that_jumped_is_cut_only_where_it_is_large(scan):
    def sessions(head):
        writer = Writer(1)
        for day in range(12):
            model = "claude-sonnet-4-5" if day < 10 else "claude-sonnet-4-6"
            size = 16_000 if day < 7 else head
            yield from agents.claude_code(writer, start=day * agents.DAY, head=size, model=model)

    flat, jumped = (scan(list(sessions(head))) for head in (16_000, 36_000))
    [finding] = raised(jumped)
    assert "until 2026-03-09" in finding["message"]
    more = jumped["totals"]["cost_usd"] - flat["totals"]["cost_usd"]
    assert finding["saving_usd"] == pytest.approx(more, rel=0.01)


@pytest.mark.parametrize(
    "windows, ceilings", [((99_999, 2048), 1), ((4096, 2048), 2), ((99_999, 99_999), 0)]
)
def test_a_window_that_shrank_cuts_though_long_prompts_once_went_through(scan, windows, ceilings):
    writer, records = Writer(1), []
    for n in range(48):
        size = 6000 + 250 * (n % 12) if n % 2 else 1500
        record = openai(60 * n, model="llama3.1:8b", messages=[message("user", writer.prose(size))])
        record["response"]["usage"] = {"prompt_tokens": min(size, windows[n // 24])}
        records.append(record)
    found = scan(records, "--select", "silent-truncation")["findings"]
    assert sum(finding["calls"] for finding in found) == 12 * ceilings


@pytest.mark.parametrize("since, calls", [(80, [120]), (190, [])])
def test_tools_that_were_added_are_judged_once_they_have_had_time(scan, since, calls):
    writer, records = Writer(1), []
    tools = writer.tools(24)
    for n in range(200):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": tools[n % 4]["name"], "input": {}}
        sent = {"system": [text("Be brief.", True)], "messages": [message("user", writer.prose(9))]}
        sent |= {"tools": tools if n >= since else tools[:4]}
        records.append(claude(20 * n, [use], "tool_use", **sent) | {"prompt_id": "a"})
    found = scan(records, "--select", "unconditional-tools")["findings"]
    assert [finding["calls"] for finding in found] == calls
    assert all("never called in 120 replies" in finding["message"] for finding in found)


@pytest.mark.parametrize("empty, count", [(range(140, 200), 1), (range(0, 180, 3), 0)])
def test_a_search_that_broke_and_stayed_broken_is_no_chance(scan, empty, count):
    writer, records = Writer(1), []
    for n in range(200):
        found = "" if n in empty else writer.prose(120)
        asked = f"<context>\n{found}\n</context>\nQuestion: Where is parcel {n}?"
        sent = [message("system", "Answer from the context."), message("user", asked)]
        records.append(openai(20 * n, messages=sent))
    found = raised(scan(records, "--select", "empty-context"))
    assert ["the latest 60 questions" in finding["message"] for finding in found] == [True] * count


@pytest.mark.parametrize("gaps, calls", [([30] * 12 + [60] * 12, [24]), ([30, 200, 90] * 8, [])])
def test_retries_follow_a_timeout_that_was_changed(scan, gaps, calls):
    writer, records = Writer(1), []
    system = message("system", writer.prose(600))
    for n in range(72):
        sent = [system, message("user", f"Where is parcel {n}?")]
        times = [0] if n % 3 else [0, gaps[n // 3]]
        records += (openai(25 * n + later, messages=sent) for later in times)
    found = scan(records, "--select", "repeated-calls")["findings"]
    assert [finding["calls"] for finding in found] == calls


def test_samples_that_each_take_their_own_time_are_no_retries(scan):
    writer, records = Writer(1), []
    system = message("system", writer.prose(600))
    for n in range(24):
        sent, wait = [system, message("user", f"Where is parcel {n}?")], writer.randint(12, 70)
        times = (900 * n + wait * sample for sample in range(writer.randint(5, 10)))
        records += (openai(at, messages=sent, temperature=0.8) for at in times)
    assert not scan(records, "--select", "repeated-calls")["findings"]


def test_a_server_that_had_cached_each_document_has_no_ceiling(scan):
    writer, records = Writer(1), []
    documents = [writer.prose(size) for size in (3000, 6000, 12_000)]
    for n in range(24):
        new = writer.randint(1000, 1500)
        asked = message("user", f"{documents[n % 3]}\n{writer.prose(new)}")
        record = openai(60 * n, model="llama3.1:8b", messages=[asked]) | {"prompt_id": "a"}
        record["response"]["usage"] = {"prompt_tokens": new + (3000 * 2**n if n < 3 else 0)}
        records.append(record)
    assert not scan(records, "--select", "silent-truncation")["findings"]


def test_one_empty_search_in_a_long_conversation_is_no_run(scan):
    writer, records = Writer(1), []
    for n in range(12):
        found = "" if n == 11 else writer.prose(120)
        sent = [message("system", f"Answer from the context.\n<context>\n{found}\n</context>")]
        for turn in range(55 if n == 11 else 6):
            sent.append(message("user", f"Where is parcel {n}-{turn}?"))
            records.append(openai(200 * n + 20 * turn, "There.", messages=list(sent)))
            sent.append(message("assistant", "There."))
    assert not raised(scan(records, "--select", "empty-context"))
