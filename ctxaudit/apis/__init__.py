"""A file per wire format: a body to parts, and an edit back into a body."""

from ctxaudit.apis.api import Api, Json, Response, Sections, Terms, Unreadable
from ctxaudit.trace import Call, Chain

# openai-chat, openai-responses, anthropic, gemini and bedrock
APIS: dict[str, Api] = {}


def detect(request: Json | None, response: object, url: str | None, model: str | None) -> Api:
    """The wire format of an exchange. Raises `Unreadable` if it is no generation request."""
    raise NotImplementedError


def model_of(request: Json | None, url: str | None) -> str | None:
    """The model that the body names, or else the URL."""
    raise NotImplementedError


def read_response(api: Api, response: object, status: int | None) -> Response | None:
    """A reply or an error, in any format's shape, whole or streamed (SSE text or events)."""
    raise NotImplementedError


def path_of(call: Call, section: str, link: Chain) -> str:
    """The JSON path, in the request, of a link of the call's `tools`, `system` or `messages`."""
    raise NotImplementedError


__all__ = [
    "APIS",
    "Api",
    "Json",
    "Response",
    "Sections",
    "Terms",
    "Unreadable",
    "detect",
    "model_of",
    "path_of",
    "read_response",
]
