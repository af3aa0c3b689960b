"""Tells a prompt from a web page, a playbook, a chart or a manual."""

import re

from ctxaudit.review.repository import Repository

JINJA = ".j2", ".jinja", ".jinja2", ".njk"
HANDLEBARS = ".mustache", ".hbs", ".handlebars"
TEXT = ".md", ".markdown", ".txt", ".text"
SUFFIXES = *JINJA, *HANDLEBARS, *TEXT, ".tmpl", ".tpl", ".template"

_PROSE = "md", "markdown", "txt", "text", "prompt", "system", "user"
_PAPERS = re.compile(
    r"readme|changelog|changes|history|licen[sc]e|notice|contributing|authors|todo|security"
    r"|code_of_conduct|requirements.*|claude|agents|gemini|skill|llms(-full)?|(.*[_-])?e?mail([_-].*)?|motd"
)
_OTHER_FOLDERS = re.compile(
    r"(^|/)(docs?|documentation|blog|_posts|site|website|wiki|e?mails?|charts?|man|changelogs?"
    r"|tests?|__tests__|fixtures|roles/[^/]+/templates|\.[^/]+|[^/]*\.(dist|egg)-info)/"
)
_PROMPT_FOLDER = re.compile(r"(^|[/_.-])(prompts?|personas?)([_-]?templates?)?/")
_PROMPT_NAME = re.compile(
    r"(.*[_.-])?(prompt|persona)|system([_-]?(prompt|message|instructions?))?"
)
_TEMPLATE_WORDS = re.compile(
    r"(?<![a-z])(prompts?|system|instructions?|assistant|agent|(chat)?bot|llm|rag)(?![a-z])"
)
_ADDRESSES_A_MODEL = re.compile(
    r"^\W{0,4}(You(?: are|'re) (?:an?|the|[A-Z]\w+,) |You (?:help|answer|assist) |Act as "
    r"|Your (?:task|job|role|goal) is )",
    re.MULTILINE,
)
_MARKUP = re.compile(
    r"<(!doctype|html|body|div|table|span|script|a href|p>|\?xml)|^apiVersion:", re.I | re.M
)
_SETTING = re.compile(r"^\s*([\w.-]+ ?[=:] ?\S*|\[.*\]|#.*|.*[;{}])$", re.MULTILINE)


def is_prompt(repository: Repository, file: str) -> bool:
    """Of a file with one of `SUFFIXES`. One that is named on the command line gets the benefit
    of the doubt, unless it plainly is something else.
    """
    name, is_named = file.lower().rpartition("/")[2], file in repository.named
    stem, *middle, _ = name.split(".")
    is_text, within = name.endswith(TEXT), repository.within(file).lower()
    is_under_prompts = "prompts" in [repository.root.name.lower(), *file.lower().split("/")]
    in_prompts = is_under_prompts or bool(_PROMPT_FOLDER.search(within))
    is_paper = stem == "readme" or (_PAPERS.fullmatch(stem) and not in_prompts)
    is_elsewhere = _OTHER_FOLDERS.search(within) and not (is_named or middle == ["prompt"])
    makes_other_text = middle and middle[-1] not in _PROSE and not (is_text or in_prompts)
    if is_paper or is_elsewhere or makes_other_text:
        return False
    text = repository.text(file) or ""
    if _ADDRESSES_A_MODEL.search(text, 0, 400) and (in_prompts or not _MARKUP.search(text)):
        return not is_text or in_prompts or is_named or "{" in text or _names_a_prompt(name)
    if in_prompts or _names_a_prompt(name):
        return not _MARKUP.search(text, 0, 200)
    is_likely = is_named or (not is_text and _TEMPLATE_WORDS.search(stem))
    return bool(is_likely) and not _MARKUP.search(text) and _is_prose(text)


def _names_a_prompt(name: str) -> bool:
    stem = name.removesuffix(name[name.rfind(".") :]).removesuffix(".md").removesuffix(".txt")
    return bool(_PROMPT_NAME.fullmatch(stem))


def _is_prose(text: str) -> bool:
    opening = text[:20_000]
    lines = "\n".join(line for line in opening.split("\n") if len(line) < 200)
    return 2 * sum(len(found[0]) for found in _SETTING.finditer(lines)) < len(opening)
