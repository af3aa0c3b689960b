"""Finds a repository's prompt files, and renders each."""

import re
from collections.abc import Callable, Iterator

from ctxaudit.review.draft import Draft
from ctxaudit.review.repository import Repository
from ctxaudit.review.templates import formats, recognition
from ctxaudit.review.tracing import files
from ctxaudit.review.tracing.interpreter import Interpreter
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import BadTemplate, TooMuch, TracedMap, TracedText

MAX_STEPS = 200_000  # for one template and all that it includes
MAX_TURNS = 10_000

Reader = Callable[[Tracer, TracedText, TracedMap], Iterator[Draft]]
_READERS: dict[re.Pattern[str], Reader] = {
    re.compile(r"\.prompty$"): formats.prompty,
    re.compile(r"\.prompt$"): formats.dotprompt,
    re.compile(r"\.prompt\.ya?ml$"): formats.github_prompt,
    re.compile(r"promptfooconfig[^/]*\.(ya?ml|json)$"): formats.promptfoo,
}


def drafts_in_templates(repository: Repository, values: TracedMap, taken: set[str]) -> list[Draft]:
    """A file that is part of another prompt, or is `taken` by one, is no prompt of its own."""
    drafts = [
        (file, draft)
        for file in repository.reviewed
        if file not in taken and (reader := _reader_of(repository, file))
        for draft in _drafts(repository, file, reader, values)
    ]
    parts = {part for file, draft in drafts for part in draft.files - {file}}
    return [draft for file, draft in drafts if file not in parts and draft.messages]


def _reader_of(repository: Repository, file: str) -> Reader | None:
    if file.lower().endswith(recognition.SUFFIXES):
        return formats.plain_template if recognition.is_prompt(repository, file) else None
    if "prompt" not in file.lower():
        return None
    return next((reader for name, reader in _READERS.items() if name.search(file.lower())), None)


def _drafts(
    repository: Repository, file: str, reader: Reader, values: TracedMap
) -> Iterator[Draft]:
    tracer = Interpreter(repository, MAX_STEPS, MAX_TURNS)
    try:
        words = files.whole(tracer, file)
        for draft in reader(tracer, words, values) if words and words.fragments else ():
            draft.files = tracer.used
            yield draft
    except BadTemplate as error:
        repository.skip(error.at.file or file, error.at.line, error.reason)
    except (TooMuch, RecursionError):
        repository.skip(file, 1, "it takes too many steps to render, or makes too much text")
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        repository.skip(file, 1, "it could not be rendered")
