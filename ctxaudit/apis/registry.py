"""The wire formats by name, and what the file of each provides."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, TypeVar

from ctxaudit.apis.api import Json, Parse, Response, Sections, Terms
from ctxaudit.apis.fields import SHAPE_ERRORS, located
from ctxaudit.apis.formats import anthropic, bedrock, chat, gemini, interactions, responses
from ctxaudit.trace import Options

T = TypeVar("T")


def checked(path: str, read: Callable[..., T], *given: Any) -> T:
    try:
        return read(*given)
    except SHAPE_ERRORS as error:
        raise located(path, error) from None


class Api:
    """A file of `formats`, wrapped so that it raises nothing but `Unreadable`."""

    def __init__(self, file: ModuleType) -> None:
        self.name: str = file.name
        self.terms: Terms = file.terms
        # Given a body and its host. It takes no time per message: only new items are parsed.
        self.sections: Callable[[Json, str], Sections] = partial(checked, "request", file.sections)
        self.tool: Parse = partial(checked, f"request.{self.terms.tools}[]", file.tool)
        self.system: Parse = partial(checked, f"request.{self.terms.system}[]", file.system)
        # At least one part. The caller sets `opens` on the first.
        self.message: Parse = partial(checked, f"request.{self.terms.messages}[]", file.message)
        self.options: Callable[[Json], Options] = partial(checked, "request", file.options)
        self.response: Callable[[Json], Response] = partial(checked, "response", file.response)


_FILES = chat, responses, anthropic, gemini, bedrock, interactions
APIS = {api.name: api for api in map(Api, _FILES)}
