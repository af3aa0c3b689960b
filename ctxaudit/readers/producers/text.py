"""A plain text or Markdown file, taken as a system prompt."""

from ctxaudit import apis
from ctxaudit.readers.interface import Gap, Json, Record, Skip

NAME = "text"
SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".prompt", ".j2", ".jinja", ".jinja2")
ALSO_OF_LOGS = (".txt", ".text")
# Such a file with more requests in it than this is a log, however much else it holds.
MAX_EXAMPLES = 10

_GAPS = frozenset({Gap.TOOLS, Gap.MARKERS, Gap.LIMIT, Gap.OPTIONS, Gap.CONTENT})


def read(text: str, model: str | None) -> Record | Skip:
    prompt = text.replace("\r\n", "\n")
    if not prompt.strip():
        return Skip(1, "it is empty")
    if model is None:
        return Skip(1, "plain text is read as a system prompt only with --model")
    request: Json = {"model": model, "messages": []}
    if model.startswith("gemini"):
        request = {"model": model, "contents": []}
    return Record(with_system(request, prompt, model), line=1, producer=NAME, gaps=_GAPS)


def with_system(request: Json, system: object, model: str | None) -> Json:
    """The request with a system prompt where its wire format keeps one."""
    api = apis.detect(request, None, None, model).name
    if api == "openai-chat":
        return request | {"messages": [{"role": "system", "content": system}, *request["messages"]]}
    if api == "anthropic":
        return request | {"system": system}
    parts = [{"text": system}] if isinstance(system, str) else system
    if api == "gemini":
        return request | {"systemInstruction": {"parts": parts}}
    return request | {"system": parts}
