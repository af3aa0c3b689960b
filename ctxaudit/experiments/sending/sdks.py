"""One attempt at one request, through its vendor's SDK."""

import json
import re
from threading import Lock
from typing import Any, NamedTuple

import httpx2

from ctxaudit.apis import Json
from ctxaudit.apis.formats.gemini import sdk_config
from ctxaudit.experiments.extras import extra
from ctxaudit.experiments.sending.endpoint import Endpoint

TIMEOUT = httpx2.Timeout(600, connect=10)
_NO_KEY = "none"  # the SDKs insist on one; it is taken off the request again
# The SDKs also add headers from the environment, which were meant for the vendor alone.
_PLAIN_HEADERS = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length)|user-agent|anthropic-version"
)
_KEY_HEADERS = "authorization", "x-api-key", "x-goog-api-key"


class Received(NamedTuple):
    status: int
    text: str
    retry_after: str = ""


class Unreached(Exception):
    """No connection was made, so nothing was billed."""


class Dropped(Exception):
    """The connection broke or timed out. The request may have been billed."""


class Sdks:
    """The clients of one endpoint. They follow no redirect, and leave retries to the caller."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._url, self._key = endpoint.url, endpoint.key()
        self._root = re.sub(r"/v1(beta|alpha)?$", "", endpoint.url)
        self._http = httpx2.Client(
            timeout=TIMEOUT,
            trust_env=not endpoint.is_local,
            event_hooks={"request": [self._strip_headers]},
        )
        self._clients: dict[str, Any] = {}
        self._lock = Lock()

    def close(self) -> None:
        self._http.close()

    def ready(self, api: str) -> Any:
        """The client for an API. The first use imports its SDK, which takes seconds."""
        makers = {"anthropic": self._anthropic, "gemini": self._gemini}
        with self._lock:
            if api not in self._clients:
                self._clients[api] = makers.get(api, self._openai)()
            return self._clients[api]

    def post(self, api: str, model: str, body: Json) -> Received:
        client = self.ready(api)
        try:
            if api == "gemini":
                return self._masked(_generate(client, model, body))
            response = client.post(_PATHS[api], body=body, cast_to=httpx2.Response)
        except Exception as error:  # each SDK has its own classes, around those of httpx2
            response = _response_of(error)
        retry_after = response.headers.get("retry-after", "")
        return self._masked(Received(response.status_code, response.text, retry_after))

    @property
    def _arguments(self) -> Json:
        return {"api_key": self._key or _NO_KEY, "http_client": self._http, "max_retries": 0}

    def _openai(self) -> Any:
        with extra():
            from openai import OpenAI

        return OpenAI(base_url=self._url, **self._arguments)

    def _anthropic(self) -> Any:
        with extra("anthropic"):
            from anthropic import Anthropic

        return Anthropic(base_url=self._root, **self._arguments)

    def _gemini(self) -> Any:
        with extra("gemini"):
            from google.genai import Client

        options: Any = {
            "base_url": self._root,
            "api_version": self._url.removeprefix(self._root).strip("/") or "v1beta",
            "httpx_client": self._http,
            "timeout": int(1000 * (TIMEOUT.read or 0)),
            "retry_options": {"attempts": 1},
        }
        return Client(vertexai=False, api_key=self._key or _NO_KEY, http_options=options)

    def _strip_headers(self, request: httpx2.Request) -> None:
        for name, value in list(request.headers.items()):
            is_key = name in _KEY_HEADERS and value.removeprefix("Bearer ") == self._key
            if not (is_key or _PLAIN_HEADERS.fullmatch(name)):
                del request.headers[name]

    def _masked(self, received: Received) -> Received:
        """An error may quote the key."""
        if self._key and received.status >= 300:
            return received._replace(text=received.text.replace(self._key, "[masked]"))
        return received


_PATHS = {
    "openai-chat": "/chat/completions",
    "openai-responses": "/responses",
    "anthropic": "/v1/messages",
}
SENDABLE_APIS = frozenset({*_PATHS, "gemini"})


def _generate(client: Any, model: str, body: Json) -> Received:
    """A log holds either the arguments of Google's SDK, or the body as it went out."""
    config, contents = sdk_config(body), body["contents"]
    is_wire = isinstance(contents, list) and all("parts" in item for item in contents)
    if config is None:
        wire = {key: body[key] for key in body if key != "model" and (is_wire or key != "contents")}
        config, contents = {"http_options": {"extra_body": wire}}, "-" if is_wire else contents
    config = config | {
        "should_return_http_response": True,
        "automatic_function_calling": {"disable": True},
    }
    response = client.models.generate_content(model=model, contents=contents, config=config)
    return Received(200, response.sdk_http_response.body)


def _response_of(error: Exception) -> httpx2.Response:
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        return response
    cause = error if isinstance(error, httpx2.TransportError) else error.__cause__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        raise Unreached(str(cause) or type(cause).__name__) from None
    if isinstance(cause, httpx2.RequestError):
        raise Dropped(str(cause) or type(cause).__name__) from None
    if isinstance(error, ValueError):  # the SDK's own check of the arguments
        return httpx2.Response(400, text=json.dumps({"error": f"the SDK refused it: {error}"}))
    raise error
