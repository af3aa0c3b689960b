import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from ctxaudit.reports.figures import money
from ctxaudit.reports.html import page as html_page
from ctxaudit.results import sessions
from tests.traffic import Writer, agent, chat, claude, message, text

MARKUP = '"></style></script></title></svg><img src=x id=in><script>document.title="in"</script>'
ODD = f"\x1b[31m**b**{{{{7*7}}}}{MARKUP}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, cli, tmp_path):
    """Shows a scan's page, and checks that it asked for nothing and logged nothing."""

    @contextmanager
    def open_page(*args, **context):
        report, events = tmp_path / "report.html", []
        assert cli("scan", *args, "-o", report).status < 2
        with browser.new_page(offline=True, **context) as page:
            page.on("console", lambda said: events.append(said.text))
            page.on("pageerror", events.append)
            page.on("request", lambda request: events.append(request.url))
            page.goto(report.as_uri())
            yield page
        assert events == [report.as_uri()]

    return open_page


def loop(steps=8, name=None):
    """The cache expires before the last call."""
    writer = Writer(1)
    tools = writer.tools(3)
    tools[0]["name"] = name or tools[0]["name"]
    records = agent(writer, steps, writer.prose(2000), tools, used=2)
    records[-1]["timestamp"] = claude(10 * steps + 600)["timestamp"]
    return records


def clocked(opening="Time"):
    fixed, asked = Writer(2).prose(2000), [message("user", "Where is my parcel?")]
    systems = ([text(f"{opening}: 09:0{n}:00\n{fixed}", marked=True)] for n in range(5))
    return [claude(20 * n, system=each, messages=asked) for n, each in enumerate(systems)]


def test_the_page_shows_the_scan(opened, cli, log):
    path = log([*loop(), *clocked(), {"not": "a call"}])
    scan = cli("scan", path, "--format", "json").json
    with opened(path) as page:
        assert page.text_content(".score text") == str(scan["score"])
        rules = page.locator("#fixes summary code").all_text_contents()
        assert sorted(rules) == sorted({finding["rule"] for finding in scan["findings"]})
        assert "09:01:00" in page.locator("mark").all_text_contents()
        assert page.locator(".zones rect").count() == sum(map(bool, scan["zones"].values()))
        assert "calls.jsonl:14" in page.inner_text("#notes")
        assert "Unchecked" in page.inner_text("#notes")


def test_a_session_is_drawn_with_its_reads_misses_and_window(opened, log, tmp_path):
    (tmp_path / "ctxaudit.yaml").write_text("models: {claude-sonnet-4-5: {window: 9000}}")
    with opened(log(loop())) as page:
        drawn = (
            page.locator(f"#sessions .chart .{name}") for name in ("uncached", "read", "window")
        )
        whole, read, window = (each.bounding_box() for each in drawn)
        assert whole["width"] > 800 and whole["height"] > read["height"] > 30
        assert window["y"] < whole["y"]
        (miss,) = page.locator(".chart .miss title").all_text_contents()
        assert "calls.jsonl:8" in miss and "expired" in miss


def test_the_breakdowns_are_those_of_spend(opened, cli, log):
    path = log([r | {"metadata": {"tenant": "ab"[n % 2]}} for n, r in enumerate(loop())])
    with opened(path) as page:
        for key in "cause", "zone", "tool", "metadata.tenant":
            rows = cli("spend", path, "--by", key, "--format", "json").json["rows"]
            shown = page.locator(f'[data-key="{key}"] td b').all_text_contents()
            assert shown == [money(row["cost_usd"]) for row in rows]


def test_cost_over_time_has_a_place_for_each_day(opened, log):
    days = [claude(86400 * day, messages=[message("user", "Hello")]) for day in (0, 1, 1, 4)]
    with opened(log(days)) as page:
        assert page.locator("#timeline text:not(.y)").count() == 5
        first, second, last = (
            bar.bounding_box() for bar in page.locator("#timeline .new").all()[:3]
        )
    assert second["height"] == pytest.approx(2 * first["height"], abs=1)
    assert last["x"] - first["x"] == pytest.approx(4 * (second["x"] - first["x"]), abs=1)


def test_a_session_shows_its_pauses_and_compactions(opened, log):
    records = loop()
    summary = [message("user", "Summary of the conversation so far: all is well.")]
    after = records[-1]["request"] | {"messages": summary}
    records.append(records[-1] | {"request": after, "timestamp": claude(700)["timestamp"]})
    with opened(log([record | {"session_id": "s"} for record in records])) as page:
        marks = page.locator("#sessions .mark title").all_text_contents()
    assert marks == ["Before call 8: a pause of 10 minutes", "Before call 9: a compaction"]


def test_light_dark_and_narrow(opened, log):
    path, colours = log(loop()), set()
    for scheme in "light", "dark":
        with opened(path, color_scheme=scheme, viewport={"width": 390, "height": 800}) as page:
            style = "element => getComputedStyle(element).fill"
            colours.add(page.locator("#sessions .chart .read").evaluate(style))
            assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert len(colours) == 2


def test_text_from_the_log_stays_text(opened, log):
    named = [record | {"session_id": ODD, "prompt_id": ODD} for record in loop(name=ODD)]
    unknown = chat(Writer(3), 3, ODD, model=ODD)
    path = log([*named, *clocked(MARKUP), *unknown], "<img id=in>\x1b.jsonl")
    with opened(path, "--verbose") as page:
        assert page.locator("script, img, #in, [onerror]").count() == 0
        assert page.title().startswith("ctxaudit")
        for section in "#sessions", "[data-key=tool]", "[data-key=prompt]", "#notes":
            assert ODD.replace("\x1b", r"\x1b") in page.text_content(section)
        assert "</script>" in page.text_content("#fixes")
        assert "<img id=in>" in page.text_content(".chart .miss title")
        assert "\x1b" not in page.content()


def test_the_policy_forbids_scripts_and_fetching(cli, log):
    page = cli("scan", log(loop()), "--format", "html").out
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', page)[1]
    assert policy.startswith("default-src 'none'; style-src 'sha256-") and "unsafe" not in policy
    assert "<script" not in page


def test_no_excerpts_leaves_out_all_prompt_text(cli, log):
    flags = log(clocked("Zebra time")), "--format", "html"
    assert "Zebra" in cli("scan", *flags).out
    assert not re.search("Zebra|09:01|parcel", cli("scan", *flags, "--no-excerpts").out)


def test_the_same_log_gives_the_same_page(cli, log):
    flags = log(loop()), "--format", "html"
    assert cli("scan", *flags).out == cli("scan", *flags).out


def test_a_baseline_and_a_failed_gate_are_shown(cli, log):
    cli("scan", log(loop()), "-o", "old.json")
    run = cli("scan", log([*loop(), *clocked()]), "--baseline", "old.json", "--format", "html")
    assert "Baseline" in run.out and '<span class="tag">new</span>' in run.out


def test_a_large_log_is_cut_down_and_keeps_its_misses(cli, log, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_BARS", 4)
    records = loop(30)
    for record in records[13:-1]:
        record["timestamp"] = record["timestamp"].replace("T09", "T12")
    path = log([*records[:-1], *({"request": f"broken {n}"} for n in range(500))])
    page = cli("scan", path, "--format", "html", "--verbose").out
    assert "Each bar is the mean of 8 calls" in page and "<title>Call 14," in page
    assert f"and {500 - html_page.LIMITS['notes']} more" in page
    assert len(page) < 40_000
