"""The wire formats by name, each wrapped so that it raises nothing but `Unreadable`."""

from collections.abc import Callable
from typing import Any, TypeVar

from ctxaudit.apis.api import Api, Json, Response, Sections
from ctxaudit.apis.fields import SHAPE_ERRORS, located
from ctxaudit.apis.formats import anthropic, bedrock, chat, gemini, responses
from ctxaudit.trace import Options, Part

T = TypeVar("T")


def checked(path: str, read: Callable[..., T], *given: Any) -> T:
    try:
        return read(*given)
    except SHAPE_ERRORS as error:
        raise located(path, error) from None


class _Checked:
    def __init__(self, api: Api) -> None:
        self._api, self.name, self.terms = api, api.name, api.terms

    def sections(self, body: Json, host: str) -> Sections:
        return checked("request", self._api.sections, body, host)

    def tool(self, item: Any) -> list[Part]:
        return checked(f"request.{self.terms.tools}[]", self._api.tool, item)

    def system(self, item: Any) -> list[Part]:
        return checked(f"request.{self.terms.system}[]", self._api.system, item)

    def message(self, item: Any) -> list[Part]:
        return checked(f"request.{self.terms.messages}[]", self._api.message, item)

    def options(self, body: Json) -> Options:
        return checked("request", self._api.options, body)

    def response(self, body: Json) -> Response:
        return checked("response", self._api.response, body)


_FORMATS: tuple[Api, ...] = chat, responses, anthropic, gemini, bedrock
APIS: dict[str, Api] = {api.name: _Checked(api) for api in _FORMATS}
