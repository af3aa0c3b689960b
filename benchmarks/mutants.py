"""The share of mutants that the tests kill, by package. It reads `mutmut results --all true`."""

import re
import sys
from collections import Counter

RESULT = re.compile(r"ctxaudit\.(\w+)\.\S+: (.+)")
# A mutant that no test reaches, or that changes nothing, counts as alive.
DEAD = "killed", "timeout"


def main() -> None:
    made, tried, dead = Counter[str](), Counter[str](), Counter[str]()
    for package, status in RESULT.findall(sys.stdin.read()):
        for name in package, "all":
            made[name] += 1
            tried[name] += status != "not checked"
            dead[name] += status in DEAD
    if not tried["all"]:
        sys.exit("No mutant was tried.")
    for name in sorted(+tried, reverse=True):
        share = dead[name] / tried[name]
        print(f"{name:8} {dead[name]} of {tried[name]} died ({share:.1%}); {made[name]} were made")


if __name__ == "__main__":
    main()
