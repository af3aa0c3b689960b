"""Passes a WebSocket through, unrecorded: the SDKs open theirs at the base URL too."""

import asyncio

from aiohttp import (
    ClientError,
    ClientHandlerType,
    ClientRequest,
    ClientResponse,
    ClientSession,
    ClientWebSocketResponse,
    WSMsgType,
    WSServerHandshakeError,
    web,
)

Socket = web.WebSocketResponse | ClientWebSocketResponse


async def relay_websocket(
    request: web.Request, url: str, headers: list[tuple[str, str]]
) -> web.StreamResponse:
    headers = [pair for pair in headers if not pair[0].lower().startswith("sec-websocket-")]
    offered = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
    async with ClientSession(trust_env=True, middlewares=[_refuse_redirects]) as session:
        try:
            far = await session.ws_connect(url, headers=headers, protocols=offered, max_msg_size=0)
        except ClientError as error:
            status = error.status if isinstance(error, WSServerHandshakeError) else 502
            return web.Response(status=status, text="ctxaudit record: no WebSocket upstream")
        near = web.WebSocketResponse(protocols=[far.protocol or ""], max_msg_size=0)
        await near.prepare(request)
        await asyncio.gather(_pump(near, far), _pump(far, near), return_exceptions=True)
        return near


async def _refuse_redirects(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise ClientError("redirected")
    return response


async def _pump(source: Socket, sink: Socket) -> None:
    async for message in source:
        if message.type is WSMsgType.TEXT:
            await sink.send_str(message.data)
        elif message.type is WSMsgType.BINARY:
            await sink.send_bytes(message.data)
    await sink.close(code=source.close_code or 1000)
