"""The JSON values in a text, however they are laid out and whatever lies between them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ctxaudit.readers.entry import MAX_ENTRY, TOO_DEEP, TOO_LARGE, LogEntry, LongEntry
from ctxaudit.readers.interface import Skip
from ctxaudit.trace.json_values import loads

NOT_JSON = "not JSON"
CUT = "the JSON is cut short"

CHUNK = 2**20  # characters that are read at a time
# No pattern needs to see further ahead than this.
_LOOKAHEAD = 4096
_GAP = re.compile(r"[\s,\0\ufeff]*")
_OBJECT = r'\{\s*(?:"|\Z)'
_VALUE = re.compile(rf'{_OBJECT}|\{{\}}|"\{{\\')  # the last is an object in a string
_ARRAY = re.compile(rf'\[\s*(?:\[\s*)?(?:{_OBJECT}|\{{\}}|"\{{|\]|\Z)')
_END_OF_TEXT = re.compile(rf"\n|{_OBJECT}")
_NEWLINE = re.compile(r"\n")
_MEMBERS = re.compile(r"\n([ \t]+)[^\s{]")
_TO_OPENING = re.compile(r'(?:[^"{]++|"(?:[^"\\]++|\\.)*+")*+\{')
_decode = json.JSONDecoder().raw_decode


class JsonEntries:
    """Yields top-level values, and the elements of top-level arrays one by one."""

    def __init__(self, chunks: Iterable[str], line: int = 1) -> None:
        self._chunks = iter(chunks)
        self._text, self._at, self._ended = "", 0, False
        self._line, self._newline = line, 0  # the first newline not yet counted
        self.unfinished = False  # the text ended inside something that more text might go on with

    @property
    def line(self) -> int:
        text, at = self._text, self._at
        if self._newline < at:
            self._line += text.count("\n", self._newline, at)
            self._find_newline()
        return self._line

    def __iter__(self) -> Iterator[LogEntry | Skip]:
        arrays, last_line = 0, 0
        while self._find_token():
            text, at = self._text, self._at
            if text[at] == "[" and _ARRAY.match(text, at):
                arrays, self._at, last_line = arrays + 1, at + 1, self.line
            elif arrays and text[at] == "]":
                arrays, self._at = arrays - 1, at + 1
            elif arrays or _VALUE.match(text, at):
                yield self._value()
                last_line = self.line
            else:
                line = self.line
                if self._skip_to(_END_OF_TEXT) != "{" and line != last_line:
                    yield Skip(line, NOT_JSON)
        if arrays and not self.unfinished:
            self.unfinished = True
            yield Skip(last_line, CUT)

    def _find_token(self) -> bool:
        while True:
            self._at = _GAP.match(self._text, self._at).end()  # type: ignore[union-attr]
            left = len(self._text) - self._at
            # A failed parse is slow, so the rest of a line is fetched before trying it.
            enough = CHUNK if self._line_is_open() else _LOOKAHEAD
            if left >= enough or not self._read_more():
                return left > 0

    def _line_is_open(self) -> bool:
        return bool(self.line) and self._newline == len(self._text)

    def _value(self) -> LogEntry | Skip:
        line, text, at, end = self.line, self._text, self._at, self._newline
        is_whole_line = text.endswith("\n", 0, at) and text.endswith(("}", "}\r"), at, end)
        if is_whole_line and end - at <= MAX_ENTRY:
            with suppress(ValueError, RecursionError):
                value, self._at = loads(text[at:end]), end  # twice as fast, where it will do
                return LogEntry(line, value)
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if ran_out and len(self._text) - self._at > MAX_ENTRY:
                    return self._abandon(Skip(line, TOO_LARGE))
                if not (ran_out and self._read_more()):
                    self.unfinished |= ran_out
                    return self._abandon(self._fault(error, line))
            except RecursionError:
                return self._abandon(Skip(line, TOO_DEEP))
            except ValueError:
                return self._abandon(Skip(line, "a number has too many digits"))
            else:
                start, self._at = self._at, end
                if end - start > MAX_ENTRY:
                    return Skip(line, TOO_LARGE)
                if self._newline >= end:
                    return LogEntry(line, value)
                return LongEntry(line, value, _openings(self._text[start:end], line))

    def _fault(self, error: json.JSONDecodeError, line: int) -> Skip:
        text = self._text
        spread = _MEMBERS.match(text, self._newline)
        ran_out = error.msg.startswith("Unterminated") or error.pos == len(text)
        if ran_out or not (spread or text[error.pos : self._newline].strip()):
            return Skip(line, CUT)
        problem = error.msg.removesuffix(" at").lower()
        return Skip(line + text.count("\n", self._at, error.pos), f"not valid JSON: {problem}")

    def _abandon(self, skip: Skip) -> Skip:
        """Passes over the rest of a value: its line, and the indented lines that follow."""
        self._skip_to(_NEWLINE)
        if members := _MEMBERS.match(self._text, self._at):
            self._skip_to(re.compile(rf"\n(?!{members[1]}|[ \t]*(?:\}}|\r?\n))"))
        self.unfinished |= self._ended and self._at >= len(self._text) - 1
        return skip

    def _skip_to(self, pattern: re.Pattern[str]) -> str:
        """Moves to the next match or to the end, and returns the character there."""
        while True:
            match = pattern.search(self._text, self._at)
            sure = len(self._text) - (0 if self._ended else _LOOKAHEAD)
            if self._ended or (match and match.start() < sure):
                self._at = match.start() if match else sure
                return self._text[self._at : self._at + 1]
            self._at = max(self._at, sure)
            self._read_more()

    def _read_more(self) -> bool:
        """Drops what was read. The rest grows fourfold, so that a long value takes few tries."""
        if self._ended:
            return False
        self._line = self.line
        pieces = [self._text[self._at :]]
        wanted = max(CHUNK // 2, min(3 * len(pieces[0]), MAX_ENTRY - len(pieces[0])))
        while wanted > 0 and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            wanted -= len(chunk)
        self._text, self._at, self._ended = "".join(pieces), 0, wanted > 0
        self._find_newline()
        return True

    def _find_newline(self) -> None:
        found = self._text.find("\n", self._at)
        self._newline = len(self._text) if found < 0 else found


def _openings(text: str, line: int) -> Iterator[int]:
    """The line of each object in valid JSON."""
    at = 0
    while match := _TO_OPENING.match(text, at):
        line, at = line + text.count("\n", at, match.end()), match.end()
        yield line
