"""A loopback server that stands in for one upstream, and can reach no other."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import httpx2
from aiohttp import web

from ctxaudit.capture.exchange import Exchange, is_generation
from ctxaudit.capture.tape import Tape
from ctxaudit.capture.upstreams import LOOPBACK, stand_in, upstream_path
from ctxaudit.capture.websocket import relay_websocket

Headers = list[tuple[str, str]]

_HOP_BY_HOP = {
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
}
# The server's own log quotes the headers of a malformed request.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class Proxy:
    def __init__(self, upstream: httpx2.URL, client: httpx2.AsyncClient, tape: Tape) -> None:
        self._upstream = upstream
        self._client = client
        self._tape = tape

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """Yields the base URL to use in the upstream's place."""
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app,
            handler_cancellation=True,  # a client that hangs up stops the generation
            auto_decompress=False,
            max_field_size=2**16,
            shutdown_timeout=1,
            logger=_SILENT,
            access_log=None,
        )
        await runner.setup()
        try:
            await web.TCPSite(runner, LOOPBACK, 0).start()
            yield stand_in(self._upstream, runner.addresses[0][1])
        finally:
            await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        prefix = self._upstream.path.rstrip("/") + "/"
        if not f"{request.path}/".startswith(prefix) or ".." in request.path.split("/"):
            return _error(404, "this path is outside the upstream's base URL")
        path = upstream_path(self._upstream, request.rel_url.raw_path_qs).encode()
        url = self._upstream.copy_with(userinfo=b"", raw_path=path, fragment=None)
        headers = _end_to_end(request.headers.items())
        as_sent = [(k.encode(), v.encode(errors="surrogateescape")) for k, v in headers]

        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await relay_websocket(request, str(url), headers)
        if not is_generation(request.method, url.path):
            body = request.content.iter_any() if request.body_exists else None
            onward = httpx2.Request(request.method, url, headers=as_sent, content=body)
            return await self._forward(request, onward, None)

        started = datetime.now(UTC)
        onward = httpx2.Request("POST", url, headers=as_sent, content=await request.content.read())
        onward.headers["Accept-Encoding"] = self._client.headers["Accept-Encoding"]
        exchange = Exchange(onward, started, self._tape)
        try:
            return await self._forward(request, onward, exchange)
        finally:
            exchange.save()  # the server ends the reply only after we return

    async def _forward(
        self, request: web.Request, onward: httpx2.Request, exchange: Exchange | None
    ) -> web.StreamResponse:
        try:
            reply = await self._client.send(onward, stream=True, follow_redirects=False)
        except httpx2.HTTPError as error:
            # Other messages may quote a header.
            why = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
            failure = _error(502, f"no reply from {onward.url.netloc.decode()}: {why}")
            if exchange:
                exchange.begin(failure.status, failure.content_type)
                exchange.receive(str(failure.text).encode())
            return failure

        # A recorded reply goes on decoded and with no length, so that we decide when it ends.
        dropped = ("content-encoding", "content-length") if exchange else ()
        headers = _end_to_end(reply.headers.multi_items(), *dropped)
        response = web.StreamResponse(status=reply.status_code, headers=headers)
        if exchange:
            exchange.begin(reply.status_code, reply.headers.get("Content-Type", ""))
        try:
            await response.prepare(request)
            async for chunk in reply.aiter_bytes() if exchange else reply.aiter_raw():
                if exchange:
                    exchange.receive(chunk)
                await response.write(chunk)
        except (httpx2.HTTPError, ConnectionError):
            if request.transport:
                request.transport.close()  # a reply that broke off must not look complete
        finally:
            await reply.aclose()
        return response


def _end_to_end(headers: Iterable[tuple[str, str]], *dropped: str) -> Headers:
    return [pair for pair in headers if pair[0].lower() not in _HOP_BY_HOP.union(dropped)]


def _error(status: int, message: str) -> web.Response:
    """In a shape that all three SDKs show to the user."""
    error = {"type": "proxy_error", "code": status, "message": f"ctxaudit record: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status)
