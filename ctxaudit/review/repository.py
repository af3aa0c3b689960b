"""The files under review. Nothing outside them is ever read."""

import os
import posixpath
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from ctxaudit.config.documents import text_of
from ctxaudit.errors import UsageError
from ctxaudit.trace import Skipped
from ctxaudit.trace.trace import grouped

MAX_BYTES = 4 * 2**20
_NOT_OURS = {".git", ".hg", ".tox", ".nox", ".venv", ".next", ".mypy_cache", ".ruff_cache"}
_NOT_OURS |= {"node_modules", "site-packages", "__pycache__"}

# In a partial clone Git fetches what it lacks, by whatever command the repository's settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_GIT = "git", "-c", "core.fsmonitor=false"

Ignores = tuple[tuple[str, GitIgnoreSpec], ...]  # each with its folder, the outermost first


class Repository:
    """Files go by their path from the root, with forward slashes.

    The root is the Git repository around the paths, so that an include or an import may lead out
    of the folder that was named.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        for path in paths:
            if not path or not Path(path).exists():
                raise UsageError(f"{path or repr(path)}: no such file or folder.")
        places = [Path(path).resolve() for path in paths]
        self.root = _root_of(places)
        self.named = [place.relative_to(self.root).as_posix() for place in places]
        self.skipped: set[Skipped] = set()
        self._shown: dict[str, str] = {}
        self._texts: dict[str, str | None] = {}

    @cached_property
    def files(self) -> frozenset[str]:
        found = set(self._walk("", ()))
        for name in self.named:  # what is asked for by name is read, though Git ignores it
            if (self.root / name).is_file():
                found.add(name)
            elif name != "." and not any(file.startswith(f"{name}/") for file in found):
                found.update(self._walk(f"{name}/", ()))
        return frozenset(found)

    @cached_property
    def reviewed(self) -> list[str]:
        """The files within the paths that were named."""
        folders = tuple("" if name == "." else f"{name}/" for name in self.named)
        return sorted(file for file in self.files if file.startswith(folders) or file in self.named)

    def within(self, file: str) -> str:
        """Its path from the folder that was named."""
        folders = (f"{name}/" for name in self.named if file.startswith(f"{name}/"))
        return file.removeprefix(max(folders, key=len, default=""))

    def shown(self, file: str) -> str:
        """As a report names it: from the working directory, if it is under it."""
        if file not in self._shown:
            path, here = self.root / file, Path.cwd()
            is_near = path.is_relative_to(here) or here.is_relative_to(self.root)
            self._shown[file] = os.path.relpath(path) if is_near else str(path)
        return self._shown[file]

    def text(self, file: str) -> str | None:
        if file not in self._texts:
            self._texts[file] = self._decoded(file) if file in self.files else None
        return self._texts[file]

    def skip(self, file: str, line: int, reason: str) -> None:
        self.skipped.add(Skipped(self.shown(file), line, reason))

    def beside(self, file: str, path: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(file), path))

    def find(self, path: str, near: str) -> str | None:
        """The file that a path means, when the folder that it starts from is not known."""
        folder = near
        while folder:
            if (file := self.beside(folder, path)) in self.files:
                return file
            folder = posixpath.dirname(folder)
        path = posixpath.normpath(path)
        namesakes = self._by_name.get(posixpath.basename(path), ())
        matches = sorted(file for file in namesakes if file.endswith(f"/{path}"))
        return max(matches, key=lambda file: len(posixpath.commonpath([file, near])), default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return grouped(self.files, posixpath.basename)

    def _decoded(self, file: str) -> str | None:
        try:
            data = self._bytes(file)
        except OSError as error:
            self.skip(file, 1, f"cannot be opened ({error.strerror})")
            return None
        if len(data) > MAX_BYTES:
            self.skip(file, 1, f"it is over {MAX_BYTES // 2**20} MB")
            return None
        return text_of(data).replace("\r\n", "\n").replace("\r", "\n")

    def _bytes(self, file: str) -> bytes:
        with (self.root / file).open("rb") as stream:
            return stream.read(MAX_BYTES + 1)

    def _walk(self, folder: str, ignores: Ignores) -> Iterator[str]:
        try:
            entries = {entry.name: entry for entry in os.scandir(self.root / folder)}
            if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
                ignores += ((folder, _patterns(text_of(self._bytes(f"{folder}.gitignore")))),)
        except OSError as error:
            self.skip(folder, 1, f"cannot be opened ({error.strerror})")
            return
        if folder and "pyvenv.cfg" in entries:
            return
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                if name not in _NOT_OURS and not _is_ignored(f"{folder}{name}/", ignores):
                    yield from self._walk(f"{folder}{name}/", ignores)
            elif entry.is_file(follow_symlinks=False) and not name.startswith(".env"):
                yield from [] if _is_ignored(folder + name, ignores) else [folder + name]


class Revision(Repository):
    """The same paths as they were at a Git ref. The working tree is left alone."""

    def __init__(self, paths: Sequence[str], ref: str) -> None:
        super().__init__(paths)
        self._ref, self._environment = ref, os.environ | _OFFLINE
        listing = self._git("ls-tree", "-rz", "--end-of-options", f"{ref}^{{tree}}")
        if listing.returncode:
            cause = "fetch it first" if (self.root / ".git").exists() else "this is no repository"
            raise UsageError(f"--against {ref}: Git does not know that ref; {cause}.")
        entries = (os.fsdecode(entry).split(maxsplit=3) for entry in listing.stdout.split(b"\0"))
        self._blobs = {e[3]: e[2] for e in entries if e and e[0].startswith("100")}

    @cached_property
    def files(self) -> frozenset[str]:
        ours = (file for file in self._blobs if _NOT_OURS.isdisjoint(file.split("/")))
        return frozenset(file for file in ours if not posixpath.basename(file).startswith(".env"))

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        command, pipe = [*_GIT, "cat-file", "--batch"], subprocess.PIPE
        return subprocess.Popen(
            command,
            cwd=self.root,
            env=self._environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
        )

    def close(self) -> None:
        self._reader.communicate()

    def _bytes(self, file: str) -> bytes:
        ask, answer = self._reader.stdin, self._reader.stdout
        assert ask and answer
        ask.write(f"{self._blobs[file]}\n".encode())
        ask.flush()
        size = answer.readline().strip().rpartition(b" ")[2]
        if not size.isdigit():
            raise UsageError(
                f"--against {self._ref}: this clone lacks {self.shown(file)} as it was then,"
                " and a review fetches nothing. Clone without --filter, or check that ref out once."
            )
        return answer.read(int(size) + 1)[:-1]

    def _git(self, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        try:
            return subprocess.run(
                [*_GIT, *arguments], cwd=self.root, env=self._environment, capture_output=True
            )
        except OSError:
            raise UsageError("--against needs Git, which is not installed.") from None


def _root_of(places: Iterable[Path]) -> Path:
    common = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in places]))
    around = (folder for folder in (common, *common.parents) if (folder / ".git").exists())
    here = Path.cwd()
    is_project = common.is_relative_to(here) and here not in (Path.home(), *Path.home().parents)
    return next(around, here if is_project else common)


def _patterns(text: str) -> GitIgnoreSpec:
    def is_valid(line: str) -> bool:  # Git passes over a pattern that is not
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, text.splitlines()))


def _is_ignored(path: str, ignores: Ignores) -> bool:
    verdicts = (spec.check_file(path[len(folder) :]).include for folder, spec in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
