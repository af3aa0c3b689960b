"""Small repositories. In each, a line that should be reported ends in a comment with `<-`."""

import random

_WORDS = "refund order parcel agent policy customer invoice carrier warranty receipt store label"


def prose(sentences, seed=0):
    choose = random.Random(seed).choices
    return "\n".join(f"The {' '.join(choose(_WORDS.split(), k=11))}." for _ in range(sentences))


POLICY = prose(200)  # about 2,600 tokens


def warnings(report):
    raised = (f for f in report["findings"] if f["severity"] != "info")
    return sorted(
        f"{f['rule']} {f['locations'][0]['file']}:{f['locations'][0]['line']}" for f in raised
    )


def marked(rule, files):
    lines = (
        (name, line) for name, text in files.items() for line in enumerate(text.split("\n"), 1)
    )
    return sorted(f"{rule} {name}:{number}" for name, (number, text) in lines if "<-" in text)
