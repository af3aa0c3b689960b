"""The many ways to write one model's name. Only spelling is undone: nothing is guessed."""

import re

BEDROCK_NAME = re.compile(
    r"(?:^|/)(?:(?P<region>us|us-gov|eu|apac|au|ca|jp|global|regional)\.)?"
    r"(?P<maker>ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot"
    r"|moonshotai|nvidia|openai|qwen|writer|xai|zai)\.(?P<model>[^/]+)$"
)
_BEDROCK_REVISION = re.compile(r"(?<!^claude)-(v?\d:\d(:\d+k)?|v1)$")

_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^.*/", ""),  # routes, owners and resource paths
        (r"(\[1m\]|@default|:(exacto|floor|nitro|online|thinking))$", ""),  # ways to call it
        (r"[.@:]", "-"),
        (r"^(llama|qwen)(?=\d)", r"\1-"),
        (r"^claude-(\d(?:-\d)?)-(haiku|sonnet|opus)", r"claude-\2-\1"),
    ]
]
_SNAPSHOT = re.compile(r"-(20\d\d-?[01]\d-?[0-3]\d|latest)$|(?<=^gemini-)(.+)-00\d$")


def spelling(name: str) -> str:
    """One spelling for a name, however a host or a gateway writes it."""
    name = name.strip().lower()
    if bedrock := BEDROCK_NAME.search(name):
        family = "deepseek-" if bedrock["maker"] == "deepseek" else ""
        name = family + _BEDROCK_REVISION.sub("", bedrock["model"])
    for pattern, replacement in _RESPELLINGS:
        name = pattern.sub(replacement, name)
    return name


def is_snapshot(name: str, alias: str) -> bool:
    """Whether it is the alias with a date."""
    return bool(re.match(rf"{re.escape(spelling(alias))}-\d{{4}}", spelling(name)))


def spellings(name: str) -> tuple[str, str]:
    """The name's spelling, then that of the model which it is a snapshot of."""
    exact = spelling(name)
    return exact, _SNAPSHOT.sub(r"\2", exact)
