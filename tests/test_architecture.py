import ast
import re
import sys
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): list(
        ast.walk(ast.parse(file.read_text()))
    )
    for file in (ROOT / "ctxaudit").rglob("*.py")
}


def imports(module):
    """Those inside functions and those for type checking too."""
    for node in MODULES[module]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in inner)


def package(module):
    return module.partition(".")[2].partition(".")[0]


def test_a_package_imports_only_from_those_above_it_in_the_manual():
    manual = (ROOT / "docs/architecture.md").read_text()
    table = manual.partition("## Packages")[2].partition("\n## ")[0]
    order = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    packages = {path.parent.name for path in ROOT.glob("ctxaudit/*/__init__.py")}
    assert set(order) == packages | {"pipeline"}
    upward = [
        (module, imported)
        for module in MODULES
        if package(module) in order
        for imported in imports(module)
        if imported in MODULES and package(imported) in order[order.index(package(module)) + 1 :]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: {name for name in imports(module) if name in MODULES} for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_class_name_is_used_twice():
    homes = defaultdict(list)
    for module, nodes in MODULES.items():
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert {name: modules for name, modules in homes.items() if modules[1:]} == {}


def test_the_dependencies_are_what_the_source_imports():
    def named(requirements):
        return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", r)[0]).lower() for r in requirements}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = named(each for name in extras.keys() - {"dev"} for each in extras[name])
    tops = {name.partition(".")[0] for module in MODULES for name in imports(module)}
    outside = tops - sys.stdlib_module_names - {"ctxaudit", "compression", "backports"}
    known = packages_distributions()
    imported = named(each for top in outside for each in known.get(top, [top]))
    imported -= {"google-auth"}  # it shares the namespace of google.genai
    # fsspec loads s3fs by name, and backports.zstd stands in for a module of Python 3.14.
    assert imported | {"s3fs", "backports-zstd"} == named(project["dependencies"]) | optional
