"""Files that users write, checked by schema, with every mistake traced to its line."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ctxaudit.config.yaml_size import first_excess
from ctxaudit.errors import UsageError

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

MAX_REPEATED = 1_000_000
MAX_DEPTH = 100

KeyPath = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    path: Path
    data: Any
    line_of: Callable[[KeyPath], int]  # or of the nearest enclosing key that the file has

    def error(self, key_path: KeyPath, message: str) -> UsageError:
        return UsageError(f"{self.path}:{self.line_of(key_path)}: {message}")

    def refuse_newer_than(self, known: int) -> None:
        version = self.data.get("version") if isinstance(self.data, dict) else None
        if isinstance(version, int) and version > known:
            message = f"this file is of version {version}, and this ctxaudit reads version {known}."
            raise self.error(["version"], f"{message} Upgrade ctxaudit.")

    def validate(self, schema: Mapping[str, Any]) -> None:
        from ctxaudit.config.violations import violations  # jsonschema is slow to import

        found = list(violations(self.data, schema))
        if found:
            raise self.error(*min(found, key=lambda each: (self.line_of(each[0]), each[1])))


def text_of(data: bytes) -> str:
    """UTF-8 or UTF-16, decoded as a log is."""
    return data.decode(json.detect_encoding(data), "replace")


def load_document(path: Path, schema: Mapping[str, Any] | None = None) -> Document:
    """Reads a YAML or JSON file. Dates stay text, and an empty file is an empty mapping."""
    try:
        content = path.read_bytes()
        _refuse_excess(path, content)
        loader = _StrictLoader(content)
        root = loader.get_single_node()
        data = loader.construct_document(root) if root else None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context})" if error.context else ""
        raise UsageError(f"{path}:{line}: not valid YAML: {error.problem}{context}") from None
    except yaml.reader.ReaderError as error:
        line = text_of(content[: error.position]).count("\n") + 1
        problem = f"not plain UTF-8 text ({error.reason}). Save the file as UTF-8."
        raise UsageError(f"{path}:{line}: {problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    document = Document(path, {} if data is None else data, partial(_line, root))
    if schema is not None:
        document.validate(schema)
    return document


def _refuse_excess(path: Path, content: bytes) -> None:
    if excess := first_excess(content, SafeLoader, len(content) + MAX_REPEATED, MAX_DEPTH):
        deep = f"it is nested deeper than {MAX_DEPTH} levels"
        large = f"its aliases repeat more than {MAX_REPEATED:,} characters"
        raise UsageError(f"{path}:{excess.line}: {deep if excess.is_depth else large}.")


class _StrictLoader(SafeLoader):
    """Keeps to what JSON can hold, and refuses a repeated key, which YAML would drop."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._merged: set[yaml.Node] = set()  # these may now repeat a key that they override

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if node in self._merged:
            return
        self._merged.add(node)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        super().flatten_mapping(node)


_StrictLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
# YAML 1.1 takes 5e-3 for text. A prompt's id, such as 1234e567, has to stay text.
_EXPONENT = re.compile(r"(?![\de]{8}$)[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
_StrictLoader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"))


def _line(node: yaml.Node | None, key_path: KeyPath) -> int:
    line = node.start_mark.line if node else 0
    for step in key_path:
        children: dict[str | int, tuple[yaml.Node, yaml.Node]] = {}
        if isinstance(node, yaml.MappingNode):
            children = {key.value: (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {index: (item, item) for index, item in enumerate(node.value)}
        if step not in children:
            break
        start, node = children[step]
        line = start.start_mark.line
    return int(line) + 1
