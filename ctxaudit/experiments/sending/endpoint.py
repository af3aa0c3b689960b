"""Where requests go, and the key that is meant for that place."""

import os
import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from ctxaudit.errors import UsageError

# A vendor's host, and the variables in which its SDK looks for a key and for another base URL.
_VENDORS = (
    (r"(\w+\.)?api\.openai\.com", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    (r"api\.anthropic\.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
    (
        r"generativelanguage\.googleapis\.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
    ),
)
_LOCAL_NAME = re.compile(r"[^.]+|.*\.(local|localhost|internal|lan|svc)")
_ROUTE = re.compile(r"/(chat/completions|responses|messages)$")


@dataclass(frozen=True)
class Endpoint:
    url: str  # the base, with no slash at its end
    key_variable: str | None = None  # as named on the command line

    @classmethod
    def parse(cls, url: str, key_variable: str | None = None) -> "Endpoint":
        try:
            parts = urlsplit(url)
            is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_web = False
        if not is_web:
            raise UsageError("--endpoint takes a base URL, such as https://api.openai.com/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise UsageError(
                "--endpoint takes no password and no query. Name a key with --api-key-env."
            )
        return cls(_ROUTE.sub("", url.rstrip("/")), key_variable)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_private
        except ValueError:
            return bool(_LOCAL_NAME.fullmatch(self.host))

    @property
    def is_openai(self) -> bool:
        return bool(re.fullmatch(_VENDORS[0][0], self.host))

    def key(self) -> str | None:
        """The one that was named, or a vendor's own on that vendor's host, and no other."""
        names = (self.key_variable,) if self.key_variable else self._vendor_variables()
        key = next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
        if self.key_variable and not key:  # not echoed: it may be the key itself
            raise UsageError("--api-key-env takes the name of a variable that holds the key.")
        if names and not key and not self.is_local:
            raise UsageError(f"{self.host} needs a key in {names[-1]}.")
        if key and not (key.isascii() and key.isprintable()):
            raise UsageError("the key holds characters that a header cannot.")
        if key and not self.is_local and urlsplit(self.url).scheme != "https":
            raise UsageError(f"a key is not sent to {self.host} without https.")
        return key

    def _vendor_variables(self) -> tuple[str, ...]:
        for host, keys, base_url in _VENDORS:
            configured = os.environ.get(base_url, "").rstrip("/")
            is_configured = self.url in (configured, f"{configured}/v1", f"{configured}/v1beta")
            if is_configured or re.fullmatch(host, self.host):
                return keys
        return ()
