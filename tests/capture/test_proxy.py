import asyncio
import gzip
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import aiohttp
import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.provider import Provider, Reply, answer, event

CHAT = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}


def ask(client, **options):
    return client.post("/chat/completions", json=CHAT, **options)


@pytest.mark.parametrize("path", ["/chat/completions", "/responses", "/messages"])
def test_a_stream_is_live_and_on_disk_before_its_last_event(record, provider, records, path):
    go_on = threading.Semaphore(0)

    def held_open(seen):
        first, *rest = answer(seen).body
        yield first
        assert go_on.acquire(timeout=20)
        yield from (bytes([byte]) for byte in b"".join(rest))
        go_on.acquire(timeout=20)

    provider.answer = lambda seen: Reply(held_open(seen))

    def act(client):
        with client.stream("POST", path, json=CHAT | {"stream": True}) as reply:
            lines = reply.iter_lines()
            next(lines)
            assert records() == []
            go_on.release()
            next(x for x in lines if x.endswith(("[DONE]", "message_stop", "response.completed")))
            next(x for x in lines if not x)
            assert "usage" in str(records()[0]["response"])
            go_on.release()

    record(act)
    assert len(records()) == 1


def test_hanging_up_stops_the_upstream_and_keeps_what_arrived(record, provider, records):
    stopped = threading.Event()

    def endless():
        try:
            for chunk in repeat(event({"n": 1}), 2000):
                yield chunk
                stopped.wait(0.01)
        except GeneratorExit:
            stopped.set()

    provider.answer = lambda _: Reply(endless())

    def act(client):
        with client.stream("POST", "/chat/completions", json=CHAT) as reply:
            next(reply.iter_lines())
        assert stopped.wait(10)

    record(act)
    assert records()[0]["response"][0] == {"n": 1}


def test_a_call_given_up_on_has_no_reply(record, provider, records):
    release = threading.Event()
    provider.answer = lambda seen: release.wait(20) and answer(seen)

    def act(client):
        with pytest.raises(httpx2.ReadTimeout):
            ask(client, timeout=httpx2.Timeout(20, read=0.5))

    record(act)
    release.set()
    assert list(records()[0]) == ["version", "timestamp", "url", "request"]


def test_a_reply_that_breaks_off_breaks_for_the_client(record, provider, records):
    provider.answer = lambda _: Reply([event({"n": 1})], headers={"Content-Length": 999})

    def act(client):
        with pytest.raises(httpx2.TransportError):
            ask(client)

    record(act)
    assert records()[0]["response"] == [{"n": 1}]


def test_an_upstream_that_is_down_is_a_502(record, records, closed_url):
    os.environ["OPENAI_BASE_URL"] = closed_url

    def act(client):
        reply = ask(client)
        assert reply.status_code == 502
        assert closed_url.removeprefix("http://") in reply.json()["error"]["message"]

    assert "recorded 1 call (1 failed)" in record(act).err
    assert records()[0]["status"] == 502


def test_compressed_and_large_bodies(record, provider, records):
    request = {"z": 1, "model": "m", "messages": ["é\ud800" + "x" * 20_000_000]}
    packed = gzip.compress(json.dumps(request).encode(), 1)
    gzipped = {"Content-Encoding": "gzip"}
    provider.answer = lambda _: Reply(gzip.compress(b'{"id": "a"}'), headers=gzipped)

    def act(client):
        assert client.post("/responses", content=packed, headers=gzipped).json() == {"id": "a"}
        assert client.post("/responses", content=json.dumps(request)).status_code == 200

    record(act)
    assert provider.seen[0].body == packed
    assert [(list(x["request"].items()), x["response"]) for x in records()] == [
        (list(request.items()), {"id": "a"})
    ] * 2


def test_calls_run_side_by_side(record, provider, records):
    everyone = threading.Barrier(30, timeout=20)

    def echo(seen):
        everyone.wait()
        return Reply(seen.json)

    provider.answer = echo

    def act(client):
        with ThreadPoolExecutor(30) as pool:
            list(pool.map(lambda n: client.post("/responses", json={"input": n}), range(30)))

    record(act)
    assert sorted(call["request"]["input"] for call in records()) == list(range(30))
    assert all(call["request"] == call["response"] for call in records())


def test_other_requests_pass_untouched_and_unrecorded(record, provider, records):
    packed = gzip.compress(b"file")
    provider.answer = lambda _: Reply(packed, 201, {"Content-Encoding": "gzip", "X-Id": "7"})

    def act(client):
        with client.stream("POST", "/files/a%2Fb?q=%20+1", content=b"\xff\0") as reply:
            assert (reply.status_code, reply.headers["X-Id"]) == (201, "7")
            assert b"".join(reply.iter_raw()) == packed
        for path in ["/embeddings", "/threads/t/messages", "/responses/input_tokens"]:
            client.post(path, json=CHAT)
        client.get("/chat/completions", headers={"X-Title": b"caf\xe9"})

    assert "no calls were recorded" in record(act).err
    assert (provider.seen[0].path, provider.seen[0].body) == ("/v1/files/a%2Fb?q=%20+1", b"\xff\0")
    assert provider.seen[-1].headers["X-Title"] == "café"
    assert (len(provider.seen), records()) == (5, [])


def test_a_body_that_is_not_json_is_forwarded_and_reported(record, provider):
    provider.answer = lambda _: Reply({}, 400)
    assert "left out 1 call" in record(lambda client: client.post("/responses", content="{")).err
    assert provider.seen[0].body == b"{"


def test_nothing_steers_the_proxy_to_another_server(record, provider):
    with Provider() as other:
        host = other.url.removeprefix("http://")
        provider.answer = lambda _: Reply({}, 307, {"Location": other.url})

        def act(client):
            def status(target):
                return client.get("/", extensions={"target": target.encode()}).status_code

            assert ask(client, headers={"Host": host}).status_code == 307
            assert status(f"{other.url}/v1/models") == status(f"/v1/@{host}/") == 307
            outside = [f"//{host}/v1", "/v1/../admin", "/v1/%2e%2e/admin", "/v1x"]
            assert [status(target) for target in outside] == [404] * 4

        record(act)
    assert other.seen == []
    assert [f"http://{seen.headers['Host']}" for seen in provider.seen] == [provider.url] * 3


def test_the_users_http_proxy_carries_the_onward_call(record, provider, closed_url):
    os.environ.update(OPENAI_BASE_URL=closed_url, HTTP_PROXY=provider.url)
    record(ask)
    assert [seen.path for seen in provider.seen] == [f"{closed_url}/chat/completions"]


def test_websockets_pass_through_but_not_their_redirects(record):
    async def shout(request):
        if request.path == "/moved":
            return web.Response(status=307, headers={"Location": "/realtime"})
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str((await socket.receive_str()).upper())
        await socket.close(code=4001)
        return socket

    async def talk(base):
        async with aiohttp.ClientSession() as session:
            async with session.ws_connect(f"{base}/realtime") as socket:
                await socket.send_str("hi")
                assert [message.data async for message in socket] == ["HI"]
                assert socket.close_code == 4001
            with pytest.raises(aiohttp.WSServerHandshakeError, match="502"):
                await session.ws_connect(f"{base}/moved")

    with asyncio.Runner() as runner:
        server = RawTestServer(shout)
        runner.run(server.start_server())
        loop = runner.get_loop()
        os.environ["OPENAI_BASE_URL"] = str(server.make_url(""))
        record(lambda client: loop.run_until_complete(talk(str(client.base_url).rstrip("/"))))
        runner.run(server.close())
