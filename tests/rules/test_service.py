"""The rules about what a server did: cut a prompt, rejected it, moved it or miscounted it."""

import pytest

from tests.served import SHAPES, conversation, served, size
from tests.traffic import Writer, message, openai

SIZES = [600, 5200, 2100, 9000, 6800, 1400]
in_every_shape = pytest.mark.parametrize("shape", SHAPES)


@pytest.fixture
def scan(cli, log):
    def run(records, rule):
        report = cli("scan", log(records), "--format", "json").json
        assert report["totals"]["calls"] == len(records)
        found = [finding for finding in report["findings"] if finding["rule"] == rule]
        return next(iter(found), None), report["totals"]

    return run


def jobs(shape, billing, sizes=SIZES, **more):
    writer = Writer(1)
    system, texts = writer.prose(80), [writer.prose(tokens) for tokens in sizes]
    return [
        served(shape, 900 * n, system, [text, "Done."], billing(size(system, text)), **more)
        for n, text in enumerate(texts)
    ]


@in_every_shape
def test_a_ceiling_on_what_is_billed(scan, shape):
    found, _ = scan(jobs(shape, lambda sent: min(sent, 3000)), "silent-truncation")
    assert (found["severity"], found["calls"]) == ("error", 3)
    assert "3,000 tokens at most" in found["message"]


@pytest.mark.parametrize(
    ("billing", "sizes", "cut"),
    [
        (lambda sent: 4096, [9000], 1),  # a lone call, at a round size
        (lambda sent: 3000 + sent % 400, [6000, 9000, 14_000, 20_000], 3),  # by whole messages
        (lambda sent: 3000, [9000], 0),
        (lambda sent: sent // 2, SIZES, 0),  # a steady ratio
        (lambda sent: sent * 2 // 3 if sent > 5000 else sent, SIZES, 0),  # leaner on some text
        (lambda sent: 100, SIZES, 0),  # a mock
    ],
)
def test_what_is_and_is_not_a_ceiling(scan, billing, sizes, cut):
    found, _ = scan(jobs("chat", billing, sizes, model="acme-7b"), "silent-truncation")
    assert found["calls"] >= cut if cut else found is None


def test_a_server_that_counts_only_new_tokens_cuts_nothing(scan):
    writer = Writer(2)
    system, records = writer.prose(2000), []
    for n, said in enumerate(conversation(writer, 6, question=1200)):
        record = served("chat", 20 * n, system, said, n and size(said[-2]), model="qwen3:8b")
        del record["response"]["usage"]["prompt_tokens_details"]
        records.append(record)
    assert scan(records, "silent-truncation")[0] is None


def test_ollama_cuts_at_the_window_of_the_request(scan):
    request = {"model": "qwen3:8b", "options": {"num_ctx": 3000}}
    request["messages"] = [message("user", Writer(3).prose(4500))]
    reply = {"message": message("assistant", "Done."), "done": True, "done_reason": "stop"}
    record = {"url": "http://localhost:11434/api/chat", "request": request}
    record["response"] = reply | {"prompt_eval_count": 2300, "eval_count": 3}
    found, totals = scan([record], "silent-truncation")
    assert "num_ctx" in found["fix"]
    assert (totals["input_tokens"], totals["output_tokens"]) == (2300, 3)


def talk(shape, usage, turns=5, **more):
    """`usage` gives the logged input and reads, from the true ones. Also the true total."""
    writer, records, sizes = Writer(4), [], [0]
    system = writer.prose(4500)
    for n, said in enumerate(conversation(writer, turns)):
        sizes.append(size(system, *said[:-1]))
        own = {key: value[n] if isinstance(value, list) else value for key, value in more.items()}
        records.append(served(shape, 20 * n, system, said, *usage(sizes[-1], sizes[-2]), **own))
    return records, sum(sizes)


@pytest.mark.parametrize(
    ("shape", "usage", "words"),
    [
        *((shape, lambda n, read: (3 * n, 3 * read), "a multiple") for shape in SHAPES),
        ("trace", lambda n, read: (n, 2 * read), "more cached tokens than input"),
        ("chat", lambda n, read: (n, 2 * read), "more cached tokens than input"),
        ("chat", lambda n, read: (n - read, read), "without its cached tokens"),
        ("gemini", lambda n, read: (n - read, read), "without its cached tokens"),
        ("responses", lambda n, read: (n + read, read), "cached tokens twice"),
    ],
)
def test_the_figure_that_fits_the_text_is_billed(scan, shape, usage, words):
    records, sent = talk(shape, usage)
    found, totals = scan(records, "impossible-usage")
    assert words in found["message"]
    assert totals["input_tokens"] == sent
    assert totals["cost_usd"] == pytest.approx(
        scan(talk(shape, lambda n, read: (n, read))[0], "")[1]["cost_usd"], rel=0.25
    )


def test_anthropics_names_on_an_input_that_holds_the_cache(scan):
    records, sent = talk("anthropic", lambda n, read: (n, read))
    for usage in (record["response"]["usage"] for record in records):
        usage["input_tokens"] += usage["cache_read_input_tokens"]
        usage["input_tokens"] += usage["cache_creation_input_tokens"]
    found, totals = scan(records, "impossible-usage")
    assert "cached tokens twice" in found["message"]
    assert totals["input_tokens"] == sent


def test_cached_tools_that_a_trace_hides_are_not_a_doubled_cache(scan):
    records, sent = talk("trace", lambda n, _: (n + 9000, 9000), model="claude-sonnet-4-6")
    found, totals = scan(records, "impossible-usage")
    assert (found, totals["input_tokens"]) == (None, sent + 5 * 9000)


def test_the_output_of_a_streams_first_event_gives_way_to_the_reply(scan):
    reply = Writer(6).prose(400)
    records = [served("chat", n, "Help.", [f"Question {n}", reply]) for n in range(3)]
    for record in records:
        record["response"]["usage"]["completion_tokens"] = 1
    found, totals = scan(records, "impossible-usage")
    assert "such as 1 token. This report believes its own count of" in found["message"]
    assert totals["output_tokens"] == pytest.approx(3 * size(reply), rel=0.02)


def test_a_running_total_is_billed_once(scan):
    so_far = []
    records, sent = talk("chat", lambda n, _: (so_far.append(n) or sum(so_far), 0))
    found, totals = scan(records, "impossible-usage")
    assert "running total" in found["message"]
    assert totals["input_tokens"] == sent


@in_every_shape
@pytest.mark.parametrize("hidden", [0, 4800])
def test_each_convention_and_a_hidden_prompt_are_believed(scan, shape, hidden):
    records, sent = talk(shape, lambda n, read: (n + hidden, 0 if hidden else read))
    found, totals = scan(records, "impossible-usage")
    assert (found, totals["input_tokens"]) == (None, sent + 5 * hidden)


def failing(shape, errors, retried=False):
    writer, records = Writer(5), []
    system = writer.prose(100)
    for n in range(20):
        said = [writer.prose(50), "Done."]
        records.append(served(shape, 30 * n, system, said, error=errors.get(n)))
        if retried and n in errors:
            records.append(served(shape, 30 * n + 2, system, said))
    return records


@in_every_shape
def test_rejections_by_cause_with_the_requests_own_first(scan, shape):
    errors = dict.fromkeys((1, 2, 3), (429, "Error code: 429 - slow down"))
    errors |= {7: (529, "Overloaded"), 9: (400, "BadRequestError: tools[0] has no name")}
    found, _ = scan(failing(shape, errors), "rejected-calls")
    assert found["severity"] == "error"
    assert found["message"].endswith("invalid request (1), rate limit (3), server (1).")
    assert "no name" not in str(found)


@pytest.mark.parametrize(("failures", "fires"), [(3, False), (8, True)])
def test_retries_that_went_through_matter_only_if_common(scan, failures, fires):
    errors = dict.fromkeys(range(failures), (503, "请稍后再试"))
    found, _ = scan(failing("chat", errors, retried=True), "rejected-calls")
    assert "answered on a retry: server (8)" in found["message"] if fires else found is None


def moved(shape, route, **more):
    """Each host has read only what it was sent itself."""
    held, hosts = {}, iter(route)

    def usage(sent, _):
        host = next(hosts)
        read, held[host] = held.get(host, 0), sent
        return sent, read

    return talk(shape, usage, len(route), **more)[0]


@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_a_conversation_that_moves_between_regions(scan, shape):
    route = [f"{region}.example.com" for region in ("us", "eu", "eu", "ap", "us", "ca")]
    found, totals = scan(moved(shape, route, host=route), "cache-host-changed")
    _, steady = scan(moved(shape, ["us"] * 6), "")
    assert found["calls"] == 4
    assert found["saving_usd"] == pytest.approx(totals["cost_usd"] - steady["cost_usd"], rel=0.05)


@pytest.mark.parametrize("model", ["z-ai/glm-5", "meta-llama/llama-3.3-70b-instruct", "acme/big"])
@pytest.mark.parametrize(("route", "warns"), [("ABBCDA", True), ("AAABBB", False)])
def test_a_router_that_moves_it_between_providers(scan, model, route, warns):
    records = moved("chat", route, host="openrouter.ai", model=model, provider=list(route))
    assert scan(records, "cache-host-changed")[0]["severity"] == ("warning" if warns else "info")


def test_a_gateway_that_names_the_route_in_the_model(scan):
    route = ["azure/gpt-4.1", "openai/gpt-4.1", "openrouter/openai/gpt-4.1", "azure/gpt-4.1"]
    assert scan(moved("trace", route, model=route), "cache-host-changed")[0]["calls"] == 3


@pytest.mark.parametrize(
    ("error", "most"),
    [
        (None, "16,384"),
        ("max_tokens is too large: 32000. This model supports at most 4096 completion", "4,096"),
        ("max_tokens: 32000 > 8192, which is the maximum allowed number of output", "8,192"),
        ("The maximum tokens you requested exceeds the model limit of 10000.", "10,000"),
        ("maxOutputTokens value of 32000 but the range is 1 to 8193 (exclusive)", "8,192"),
    ],
)
def test_a_limit_over_the_models_maximum(scan, error, most):
    record = openai(0, messages=[message("user", "Hi")], max_completion_tokens=32_000)
    record["request"]["model"] = "gpt-4o"
    assert scan([record], "context-overflow")[0] is None  # the host lowered it, and answered
    record |= {"response": error and {"error": {"message": error}}}
    found, _ = scan([record], "context-overflow")
    assert found["severity"] == "error"
    assert most in found["message"]
    assert most in found["fix"]
