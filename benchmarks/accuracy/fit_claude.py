"""Fits the Claude estimator: what each cl100k_base token costs on Claude, with ctok as teacher.

    python benchmarks/accuracy/fit_claude.py [PATH...]

Needs Python 3.12, numpy, scipy and django, whose translations supply the non-Latin text. Each PATH
is one more corpus: a folder of text files, or of JSON logs. Every tenth document is held out.
"""

import gzip
import json
import random
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from ctxaudit.tokens import claude_text
from ctxaudit.tokens.encodings import vocabulary

CORPUS_LENGTH = 2_000_000
DOCUMENT_LENGTH = 2000
# A space between two words starts a token in both vocabularies, so pieces cut there add up.
PIECE = re.compile(r".{40,}?(?:(?<=\w)(?= [^\W\d_])|\Z)|.+", re.DOTALL)
TRANSLATION = re.compile(r'^msgstr(?:\[\d\])? "(.+)"$', re.MULTILINE)
SUFFIXES = (".py", ".js", ".ts", ".h", ".html", ".css", ".md", ".txt", ".rst", ".json", ".jsonl")
DAMPING = 1.0
VOCABULARY = vocabulary(claude_text.BASE)


def json_texts(node: object) -> Iterator[str]:
    """Long strings, and small objects in both of the usual spacings."""
    if isinstance(node, str) and len(node) > 60:
        yield node
    elif isinstance(node, dict | list):
        written = json.dumps(node, ensure_ascii=False)
        if 200 < len(written) < DOCUMENT_LENGTH:
            yield written if len(written) % 3 else json.dumps(node, separators=(",", ":"))
        for child in node.values() if isinstance(node, dict) else node:
            yield from json_texts(child)


def texts(path: Path) -> Iterator[str]:
    content = path.read_text(encoding="utf-8", errors="ignore")
    if path.suffix == ".po":
        yield " ".join(TRANSLATION.findall(content))
    elif path.suffix in (".json", ".jsonl"):
        for value in content.split("\n") if path.suffix == ".jsonl" else [content]:
            with suppress(ValueError):
                yield from json_texts(json.loads(value))
    else:
        yield content


def sample(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[str]:
    paths = [path for path in folder.rglob("*") if path.suffix in suffixes and path.is_file()]
    paths = [path for path in paths if "site-packages" not in path.relative_to(folder).parts]
    documents = {
        text[start : start + DOCUMENT_LENGTH].encode(errors="replace").decode()
        for path in paths
        for text in texts(path)
        for start in range(0, len(text), DOCUMENT_LENGTH)
    }
    shuffled = random.Random(0).sample(sorted(documents), len(documents))
    ends = np.cumsum([len(document) for document in shuffled])
    return shuffled[: np.searchsorted(ends, CORPUS_LENGTH)]


def shape(token: bytes) -> str:
    """Tokens of one shape share a correction, which serves those that the corpora lack."""
    text = token.decode(errors="replace")
    if "\ufffd" in text:
        return f"{len(token)} bytes"
    text = re.sub(r"[^\0-\x7f]", lambda found: chr(0x100 + ord(found[0]) // 0x400), text)
    for pattern, sign in ("[a-z]", "a"), ("[A-Z]", "A"), ("[0-9]", "0"), (r"[!-/:-@\[-`{-~]", "."):
        text = re.sub(pattern, sign, text)
    return re.sub(r"(.)\1+", r"\1", text)[:4]


def indicators(rows: list[list[int]], width: int) -> sparse.csr_array:
    columns = np.concatenate(rows).astype(int)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), width))


def fit(generation: str, pieces: list[str]) -> bytes:
    """Starts each token at its cost between two words, then corrects it by ridge regression."""
    teacher = claude_text.reconstruction(generation)
    tokens = VOCABULARY.token_byte_values()
    alone = [token.decode(errors="ignore") for token in tokens]
    prior = np.array([teacher(f"the{text} the" if text[:1] == " " else text) for text in alone])
    prior = np.maximum(prior - [2 * (text[:1] == " ") for text in alone], 1)
    names, kinds = np.unique([shape(token) for token in tokens], return_inverse=True)
    shapes = indicators([[kind] for kind in kinds], len(names))
    own = sparse.eye_array(len(tokens))
    features = sparse.hstack([3 * shapes, shapes * (prior[:, None] - 1), own]).tocsr()
    counts = indicators([VOCABULARY.encode_ordinary(piece) for piece in pieces], len(tokens))
    # A long piece is noisier, and weighs less.
    weight = np.sqrt(16 / np.maximum(counts.sum(axis=1), 16))
    missing = np.array([teacher(piece) for piece in pieces]) - counts @ prior
    design = (counts @ features * weight[:, None]).tocsr()
    costs = prior + features @ lsqr(design, missing * weight, damp=DAMPING, iter_lim=400)[0]
    return bytes(np.clip(np.round(costs * claude_text.STEPS), 0, 255).astype(np.uint8))


def main() -> None:
    corpora = {
        "Python's library": sample(Path(sysconfig.get_path("stdlib")), (".py",)),
        "Django's translations": sample(Path(str(files("django"))), (".po",)),
        **{path: sample(Path(path)) for path in sys.argv[1:]},
    }
    kept = [text for corpus in corpora.values() for n, text in enumerate(corpus) if n % 10]
    pieces = [piece for text in kept for piece in PIECE.findall(text)]
    for generation in claude_text.GENERATIONS:
        weights = gzip.compress(fit(generation, pieces), mtime=0)
        claude_text.weights_file(generation).write_bytes(weights)
        teacher = claude_text.reconstruction(generation)
        estimate = claude_text.estimator(generation)
        for name, corpus in corpora.items():
            errors = [
                abs(estimate(text) / teacher(text) - 1) for text in corpus[::10] if text[200:]
            ]
            median, p90 = np.quantile(errors, [0.5, 0.9])
            print(f"{generation}, {name}: {len(errors)} texts, median {median:.1%}, p90 {p90:.1%}")


if __name__ == "__main__":
    main()
