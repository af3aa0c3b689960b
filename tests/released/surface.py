"""Lists what a release offers: python -m tests.released.surface CHECKOUT > VERSION/surface.txt"""

import json
import re
import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).with_name("1")
WITH_JSON = [
    "scan log.jsonl --baseline baseline.json",
    "diff baseline.json log.jsonl",
    "count log.jsonl --compare",
    "inspect log.jsonl:3",
    "whatif log.jsonl --cache best",
    "fix log.jsonl",
    "plan scenario.yaml",
    "models claude-sonnet-4-5",
    "rules list",
    "rules show long-system",
    "rules test rules",
]


def key_paths(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")


def name_of(line):
    return " ".join(line.split()[: 2 if line.startswith("rules") else 1])


def measures(page):
    """Each measure, its parameters by position, and the facts and values that its group names."""
    for section in page.split("\n## ")[1:]:
        group, linked = section.split()[0], re.findall(r"\[([\w ]+ facts)\]", section)
        facts = "".join(page.split(f"### {name}\n")[1].split("\n#")[0] for name in linked)
        words = re.findall(rf"`(?:{group}\.)?([a-z_]+)[`(]", section) + re.findall(r"\w+", facts)
        yield from (f"measure {group}: {word}" for word in words)
        for name, listed in re.findall(r"^\| `([\w.]+)(?:\((.*?)\))?`", section, re.MULTILINE):
            yield f"measure {name}"
            names = re.findall(r"(?:^|, )(\w+)", listed)
            yield from (f"measure {name}({at}: {each})" for at, each in enumerate(names))


def surface(run, checkout):
    """`run` takes arguments and gives what they print, in the folder of the stored files."""
    names = set(measures((checkout / "docs/measures.md").read_text()))
    for command in "", "demo", "record", *map(name_of, WITH_JSON):
        options = run(*command.split(), "--help").partition("Options:")[2]
        for line in re.findall(r"^  (-\S+(?: -\S+)?)", options, re.MULTILINE):
            names |= {f"flag {command} {flag}" for flag in line.split(", ")}
    for line in WITH_JSON:
        output = json.loads(run(*line.split(), "--format", "json"))
        names |= set(key_paths(output, f"key {name_of(line)} "))
    every = "--select", "budget,cache,history,retrieval,tools", "--format", "json"
    rules = json.loads(run("rules", "list", *every))
    return names | {f"rule {rule['id']}" for rule in rules["rules"]}


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()

    def released(*arguments):
        command = [sys.executable, "-m", "ctxaudit", *arguments]
        env = {"PYTHONPATH": str(checkout)}
        return subprocess.run(command, cwd=STORED, env=env, capture_output=True, text=True).stdout

    print(*sorted(surface(released, checkout)), sep="\n")
