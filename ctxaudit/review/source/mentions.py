"""Which lines of a file may send a prompt. Searching is far quicker than parsing."""

import re

# A file that has none of these sends no prompt.
_VENDORS = [
    "openai",
    "anthropic",
    "claude",
    "gemini",
    "genai",
    "generative",
    "langchain",
    "ollama",
    "bedrock",
    "mistral",
    "groq",
    "llm",
    "gpt",
    "ai-sdk",
    "'ai'",
    '"ai"',
    "pydantic_ai",
    "agents",
    "completions",
    "max_tokens",
    '"role"',
    "'role'",
    "role:",
]
# Each opens with plain text, which is the quick kind to search for.
_SENDS = [
    re.compile(pattern)
    for pattern in (
        r"\.(?:completions|messages|responses|ChatCompletion)\s*\.a?(?:create|parse|stream)\b",
        r"\.(?:a?invoke|a?stream|converse\w*|chat)\(",
        r"completion\(",
        r"generate(?:_?[cC]ontent|Text\(|Object\()",
        r"stream(?:Text|Object)\(",
        r"send_?[mM]essage(?:_?[sS]tream|_async)?\(",
        r"PromptTemplate[.(]",
        r"system_?(?:[pP]rompt|[iI]nstruction)(?:=|: [`'\"])",
        r"instructions(?:=|: [`'\"])",
    )
]
_SYSTEM_MESSAGE = [re.compile(r"SystemMessage\("), re.compile(r"role\W{1,6}(?:system|developer)\b")]
_FORMATS = re.compile(r"\.format(?:_?[mM]essages)?\(")
_HANDS_OVER = re.compile(r"(?:messages|msgs|payload|body)\b")
NEARBY = 60  # lines below a system message, where it may be handed to a client of any kind


def sending_lines(text: str) -> set[int]:
    lowered = text.lower()
    if not any(word in lowered for word in _VENDORS):
        return set()
    lines = {line for pattern in _SENDS for line in lines_of(pattern, text)}
    if "PromptTemplate" in text:
        lines |= lines_of(_FORMATS, text)
    made = {line for pattern in _SYSTEM_MESSAGE for line in lines_of(pattern, text)}
    handed = lines_of(_HANDS_OVER, text) if made else ()
    return lines | made | {n for n in handed if any(0 < n - line < NEARBY for line in made)}


def calling_lines(function: str, text: str) -> set[int]:
    if function not in text:
        return set()
    lines = set()
    for name in map(re.escape, [function, *re.findall(rf"{re.escape(function)} as (\w+)", text)]):
        call = rf"{name}(?<!\w{name})(?<!def {name})(?<!function {name})\("
        lines |= lines_of(re.compile(call), text)
    return lines


def lines_of(pattern: re.Pattern[str], text: str) -> set[int]:
    lines, line, done = set(), 1, 0
    for match in pattern.finditer(text):
        line, done = line + text.count("\n", done, match.start()), match.start()
        lines.add(line)
    return lines
