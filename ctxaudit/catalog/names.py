"""The many ways to write one model's name. Only spelling is undone: nothing is guessed."""

import re

_REGION = r"(?:us|us-gov|eu|apac|au|ca|jp|global|regional)\."
_MAKER = (
    r"(?:ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot|moonshotai"
    r"|nvidia|openai|qwen|writer|xai|zai)\."
)
BEDROCK_NAME = re.compile(rf"(?:^|/)({_REGION})?({_MAKER}[^/]+)$")

_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^.*/|\[1m\]$|@default$", ""),  # routes, owners and ARNs; Claude Code's window mark
        (rf"^(?:{_REGION})?deepseek\.", "deepseek."),
        (rf"^(?:{_REGION})?(?!deepseek){_MAKER}", ""),
        (r"(?<!^claude)(?<!^deepseek)-(?:v?\d:\d(?::\d+k)?|v1)$", ""),  # Bedrock's revisions
        (r"[.@:]", "-"),
        (r"^(llama|qwen)(?=\d)", r"\1-"),
    ]
]
_SNAPSHOT = re.compile(r"-(?:20\d\d-?[01]\d-?[0-3]\d|00\d|latest)$")


def spelling(name: str) -> str:
    """One spelling for a name, however a host or a gateway writes it."""
    name = name.strip().lower()
    for pattern, replacement in _RESPELLINGS:
        name = pattern.sub(replacement, name)
    return name


def spellings(name: str) -> tuple[str, str]:
    """The name's spelling, then that of the model which it is a snapshot of."""
    exact = spelling(name)
    return exact, _SNAPSHOT.sub("", exact)
