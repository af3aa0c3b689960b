"""Whether a reply holds an expected answer, and whether two replies say the same."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ctxaudit.analysis.retrieval.lexical import terms
from ctxaudit.experiments.sending.answer import Answer

# Of the key words of a reply, the first few must all be in another that agrees with it,
# and of the rest this share may be put differently.
_ESSENTIAL_WORDS, _REWORDED = 8, 0.4
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = re.compile(rf"(?<!\w)-?\d+(?:\.\d+)*(?![^\W{_UNSPACED}])|[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b(?!\.\d)")
_CITATION = re.compile(r"\[\^?(?:[^\W\d]+[ :#_-]*)?\d+\]|\u3010[^\u3011]*\u3011")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
_NAME = re.compile(r"(?<=[a-z,:] )[A-Z]\w*")
_DENIAL = re.compile(r"\b(?:no|not|never|none|cannot|unable)\b|n['\u2019]t\b", re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*\s*(.*?)\s*```\Z", re.DOTALL)
_ARTICLES = "a", "an", "the"
_CHOICES = "yes", "no", "true", "false"


def words(text: str) -> list[str]:
    """Without case, accents, punctuation or the commas in numbers."""
    letters = unicodedata.normalize("NFKD", _THOUSANDS.sub("", text).casefold())
    return _WORD.findall(unicodedata.normalize("NFC", _ACCENT.sub("", letters)))


def holds(text: str, answers: Iterable[str]) -> bool:
    """Whether any of the answers is in the text, as whole words."""
    said = f" {' '.join(words(text))} "
    for answer in answers:
        wanted = words(answer)
        wanted = wanted[1:] if wanted[1:] and wanted[0] in _ARTICLES else wanted
        if f" {' '.join(wanted)} " in said if wanted else answer.strip() and answer in text:
            return True
    return False


def is_right(reply: Answer, answers: Iterable[str]) -> bool:
    text = uncited(reply.said)
    for answer in answers:
        if isinstance(wanted := parsed(answer), dict | list):
            given = [reply.text, *(arguments for _, arguments in reply.tool_calls)]
            found = wanted in map(parsed, given)
        elif answer.strip(" .").lower() in _CHOICES:  # "Yes, there is no fee" does not say no
            found = [word for word in words(text) if word in _CHOICES][:1] == words(answer)
        elif len(letter := answer.strip()) == 1 and letter.isupper():  # nor is "a" the choice A
            found = re.findall(r"\b(?!I [a-z]|A [a-z]{3})[A-Z]\b", text)[:1] == [letter]
        else:
            found = holds(text, [answer])
        if found:
            return True
    return False


def same_tools(reference: Answer, reply: Answer) -> bool:
    def calls(answer: Answer) -> list[str]:
        loaded = ((name, parsed(given) or given.strip("{ }")) for name, given in answer.tool_calls)
        return sorted(json.dumps(call, sort_keys=True) for call in loaded)

    return calls(reference) == calls(reply)


def agrees(reference: Answer, reply: Answer, question: str) -> bool:
    """Whether the reply says what the reference does. An empty one agrees with nothing."""
    if not (reference.said and reply.said):
        return False
    if reference.tool_calls or reply.tool_calls:
        return same_tools(reference, reply)
    if isinstance(value := parsed(reference.text), dict | list):
        return _same_value(value, parsed(reply.text), question)
    return _same_text(reference.text, reply.text, question)


def parsed(text: str) -> Any:
    """JSON, bare or in a fence; None for anything else."""
    try:
        return json.loads(_FENCE.sub(r"\1", text.strip()))
    except (ValueError, RecursionError):
        return None


def _same_value(reference: Any, value: Any, question: str) -> bool:
    if isinstance(reference, dict) and isinstance(value, dict):
        return reference.keys() == value.keys() and all(
            _same_value(reference[key], value[key], question) for key in reference
        )
    if isinstance(reference, list) and isinstance(value, list):
        return len(reference) == len(value) and all(
            _same_value(*pair, question) for pair in zip(reference, value, strict=True)
        )
    if isinstance(reference, str) and isinstance(value, str):
        return _same_text(reference, value, question)
    return bool(reference == value)


def _same_text(reference: str, reply: str, question: str) -> bool:
    reference, reply = (_LIST_NUMBER.sub("", uncited(text)) for text in (reference, reply))
    mine, theirs = words(reference), words(reply)
    if mine == theirs:
        return bool(mine) or reference == reply
    if bool(_DENIAL.search(reference)) != bool(_DENIAL.search(reply)):
        return False
    facts = {word for word in mine if any(map(str.isdigit, word)) or word in _CHOICES}
    facts |= set(words(" ".join(_NAME.findall(reference)))) - {"i"}
    new_facts = facts - set(words(question))
    if not (new_facts or facts) <= set(theirs):
        return False
    key, given, asked = (set(terms(text)) for text in (reference, reply, question))
    if (key - given) & asked and (given - key) & asked:  # the other side of "This or that?"
        return False
    if not key - asked:
        return bool(key) and key == given
    key -= asked
    return len(key - given) <= max(0, len(key) - _ESSENTIAL_WORDS) * _REWORDED


def uncited(text: str) -> str:
    """A change may renumber the sources, and a label is no answer."""
    bare = _CITATION.sub("", text)
    return bare if _WORD.search(bare) else text
