"""Finds what an import means, and traces each file's top level once."""

import posixpath
from contextlib import suppress

from ctxaudit.review.repository import Repository
from ctxaudit.review.slots import Provenance
from ctxaudit.review.syntax.nodes import Imported
from ctxaudit.review.syntax.parsed import ParsedFile
from ctxaudit.review.syntax.python import PythonFile
from ctxaudit.review.syntax.typescript import TypeScriptFile
from ctxaudit.review.tracing import files
from ctxaudit.review.tracing.scopes import MISSING, Blueprint, Closure, Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedMap, TracedText, Unknown, Value
from ctxaudit.trace.rendering import FileLine

GRAMMARS = {".py": "python", ".ts": "typescript", ".mts": "typescript", ".cts": "typescript"}
GRAMMARS |= dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), "tsx")
MAX_IMPORT_DEPTH = 8
# A folder of one of these names in the repository is not what is being imported.
_LIBRARIES = {"openai", "anthropic", "litellm", "google", "json", "yaml", "time", "datetime", "os"}


class Modules:
    def __init__(self, repository: Repository, tracer: Tracer) -> None:
        self._repository, self._tracer = repository, tracer
        self._parsed: dict[str, ParsedFile] = {}
        self._loaded: dict[str, Namespace] = {}
        self._files: dict[tuple[str, str], str | None] = {}
        self._following: list[object] = []  # imports may go round in a circle
        self.functions: dict[str, list[Closure]] = {}  # those of each file's top level

    def parse(self, file: str) -> ParsedFile:
        if file not in self._parsed:
            grammar = GRAMMARS[posixpath.splitext(file)[1]]
            language = PythonFile if grammar == "python" else TypeScriptFile
            self._parsed[file] = language(file, self._repository.text(file) or "", grammar)
        return self._parsed[file]

    def load(self, file: str) -> Namespace:
        if file in self._loaded:
            return self._loaded[file]
        tracer, parsed = self._tracer, self.parse(file)
        scope = self._loaded[file] = Namespace(names={"__file__": Unknown("__file__")})
        exports = TracedMap()
        if isinstance(parsed, TypeScriptFile):
            scope.names |= {"module": TracedMap({"exports": exports}), "exports": exports}
        # Streamlit runs the whole script again for each thing that the user does.
        is_rerun = "import streamlit" in (self._repository.text(file) or "")
        steps = tracer.steps
        closures, tracer.closures = tracer.closures, []
        top = FileLine(file, 1)
        with tracer.as_far_as_it_goes(top), tracer.apart(), tracer.round(is_rerun):
            for statement in parsed.statements:
                tracer.steps = 0
                with tracer.as_far_as_it_goes(top):
                    tracer.run([statement], scope)
        self.functions[file] = [c for c in tracer.closures if c.definition.at.file == file]
        tracer.steps, tracer.closures = steps, closures
        return scope

    def forget(self, file: str) -> None:
        self._loaded.pop(file, None)

    def look_up(self, scope: Namespace, name: str) -> Value:
        holder = scope.holder(name)
        if holder is None:
            while scope.parent:
                scope = scope.parent
            return self._starred(scope, name) if name[:1].isupper() or "_" in name else MISSING
        return self._tracer.settled(holder.names[name], name)

    def export(self, module: Namespace, name: str) -> Value:
        common = getattr(module.names.get("module"), "values", {}).get("exports")
        if isinstance(common, TracedMap) and name in common.values:
            return common.values[name]
        if name == "default" and name not in module.names:
            return common
        found = module.names.get(name, MISSING)
        return self._starred(module, name) if found is MISSING else found

    def _starred(self, module: Namespace, name: str) -> Value:
        for key, imported in list(module.names.items()):
            if key.startswith("*") and self._file_of(imported.module, imported.file):
                found = self.resolve(imported._replace(name=name))
                if not isinstance(found, Unknown) or found.path != f"{imported.module}.{name}":
                    return found
        return MISSING

    def resolve(self, imported: Imported) -> Value:
        module, name, importer = imported
        found = MISSING
        if imported not in self._following and len(self._following) < MAX_IMPORT_DEPTH:
            self._following.append(imported)
            try:
                found = self._follow(module, name, importer)
            finally:
                self._following.pop()
        if found is not MISSING:
            return found
        if module == "streamlit" and not name:
            state = self._loaded.setdefault(module, Namespace(names={"session_state": TracedMap()}))
            return Unknown(module, options=state.names)
        return Unknown(f"{module}.{name}" if name else module, Provenance(), name or module)

    def _follow(self, module: str, name: str | None, importer: str) -> Value:
        inner = f"{module}{'.' * (not module.endswith('.'))}{name}"
        if name and importer.endswith(".py") and (file := self._file_of(inner, importer)):
            return self.load(file)
        file = self._file_of(module, importer)
        if file is None:
            return MISSING
        if posixpath.splitext(file)[1] not in GRAMMARS:
            return self._data(file)
        scope = self.load(file)
        whole = self.export(scope, "default") if "module" in scope.names else None
        is_one_thing = (
            isinstance(whole, Closure | Blueprint | TracedText) and "default" not in scope.names
        )
        found = self.export(scope, name) if name else whole if is_one_thing else scope
        return self._tracer.settled(found, name or module)

    def _data(self, file: str) -> Value:
        words = files.whole(self._tracer, file)
        if words and file.endswith(".json"):
            with suppress(ValueError):
                return files.parsed(words.outline, FileLine(file, 1))
        return words or MISSING

    def _file_of(self, module: str, importer: str) -> str | None:
        key = module, posixpath.dirname(importer) + posixpath.splitext(importer)[1]
        if key not in self._files:
            find = self._python_file if importer.endswith(".py") else self._script_file
            self._files[key] = find(module, importer)
        return self._files[key]

    def _python_file(self, module: str, importer: str) -> str | None:
        name = module.lstrip(".")
        dots, path = len(module) - len(name), name.replace(".", "/")
        if not dots and name.partition(".")[0] in _LIBRARIES:
            return None
        ends = [f"{path}.py"] * bool(path) + [posixpath.join(path, "__init__.py")]
        if dots:
            options = [self._repository.beside(importer, "../" * (dots - 1) + end) for end in ends]
            return next((file for file in options if file in self._repository.files), None)
        found = (self._repository.find(end, importer) for end in ends)
        return next((f for f in found if f and self._is_importable(f, path, importer)), None)

    def _is_importable(self, file: str, path: str, importer: str) -> bool:
        """A file deep in a package does not answer to its bare name, but for its neighbours."""
        start = file[: file.rindex(path)]
        is_beside = start.rstrip("/") == posixpath.dirname(importer)
        is_package = f"{start}__init__.py" in self._repository.files
        return file != importer and (is_beside or not is_package)

    def _script_file(self, module: str, importer: str) -> str | None:
        path = module.partition("?")[0]
        stem = posixpath.splitext(path)[0] if path.endswith((".js", ".mjs", ".cjs")) else path
        ends = [
            stem + middle + suffix for middle in ("", "/index") for suffix in list(GRAMMARS)[1:]
        ]
        if path.startswith("."):
            options = (self._repository.beside(importer, end) for end in (path, *ends))
            return next((file for file in options if file in self._repository.files), None)
        if path.startswith(("@/", "~/", "#/", "src/")):  # the usual aliases of a project's root
            found = (
                self._repository.find(end.partition("/")[2], importer) for end in (*ends, path)
            )
            return next(filter(None, found), None)
        return None
