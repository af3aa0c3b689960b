import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module == "ctxaudit":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("ctxaudit."):
            yield node.module.split(".")[1]


def test_a_package_imports_only_from_those_above_it_in_the_manual():
    manual = (ROOT / "docs/architecture.md").read_text()
    order = re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)
    packages = {path.parent.name for path in ROOT.glob("ctxaudit/*/__init__.py")}
    assert set(order) == packages | {"pipeline"}
    upward = [
        (str(file.relative_to(ROOT)), imported)
        for rank, package in enumerate(order)
        for file in (ROOT / "ctxaudit" / package).rglob("*.py")
        for imported in imported_packages(file)
        if imported in order[rank + 1 :]
    ]
    assert upward == []
