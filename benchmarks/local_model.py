"""Runs `verify` and each probe against a small local model, on real questions.

    python benchmarks/local_model.py DATA OUT --serve llm/bin/transformers

DATA holds `*nq-open-oracle*.jsonl` (Lost in the Middle) and `*multihop*.json` (MultiHop-RAG's
retrieval results). OUT gets the logs, the replies and the reports; a second run sends nothing.
"""

import argparse
import json
import os
import random
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = 24  # of a passage
REPLY_TOKENS = 24
INSTRUCTION = "Answer the question from the passages, in a few words."


def record(question, passages, answers, **fields):
    """The passages are sent in the order of their scores."""
    sources = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(passages, 1))
    content = f"{INSTRUCTION}\n\n{sources}\n\nQuestion: {question}"
    request = {"model": MODEL, "temperature": 0, "max_tokens": REPLY_TOKENS}
    request["messages"] = [{"role": "user", "content": content}]
    retrieved = [{"text": text, "score": 1 - rank / 20} for rank, text in enumerate(passages)]
    return {"request": request, "retrieved": retrieved, "expected": answers, **fields}


def excerpt(text, answer=""):
    """So many words, with the answer near their end."""
    words = text.split()
    end = max(WORDS, len(text[: text.find(answer) + len(answer)].split()) + 8)
    return " ".join(words[:end][-WORDS:])


def natural_questions(path):
    """Each question whose answer is short and in its passage, with an excerpt of that passage."""
    for line in path.read_text("utf-8").splitlines():
        row = json.loads(line)
        text = row["ctxs"][0]["text"]
        if answers := [each for each in row["answers"] if each in text and len(each.split()) <= 3]:
            yield f"{row['question']}?", excerpt(text, answers[0]), row["answers"]


def with_answer_last(questions, count, passages):
    """The other passages are those of other questions."""
    chance = random.Random(0)
    for question, gold, answers in questions[:count]:
        others = [text for _, text, _ in questions if not any(a in text for a in answers)]
        yield record(question, [*chance.sample(others, passages - 1), gold], answers)


def multi_hop(path):
    """The retriever's own ranking, with each chunk's date."""
    for row in json.loads(path.read_text("utf-8")):
        passages = []
        for chunk in row["retrieval_list"]:
            day = re.search(r"published_at: (\S{10})", chunk["text"])[1]
            title = re.search(r"title: (.*)", chunk["text"])[1]
            passages.append(f"{day} {excerpt(title + '. ' + chunk['text'].split('-----')[1])}")
        passages = list(dict.fromkeys(passages))[:5]
        yield record(row["query"], passages, [row["answer"]], question_type=row["question_type"])


@contextmanager
def served(transformers, port, out):
    if is_listening(port):
        sys.exit(f"Port {port} is taken: pass another as --port.")
    command = [transformers, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with (out / "server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--device", "cpu", "--dtype", "float32"],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=log,
            stderr=log,
        )
    try:
        while not is_listening(port):
            if server.poll() is not None:
                sys.exit(f"The server stopped: see {log.name}")
            time.sleep(1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--serve", metavar="TRANSFORMERS", help="start this program as the server")
    where.add_argument("--endpoint", metavar="URL", help="use a server that is running")
    parser.add_argument("--port", type=int, default=18471, help="replies are kept by endpoint")
    given = parser.parse_args()
    out = given.out
    out.mkdir(parents=True, exist_ok=True)

    questions = list(natural_questions(next(given.data.glob("*nq-open-oracle*.jsonl"))))
    logs = {
        "three.jsonl": with_answer_last(questions, 26, 3),
        "ten.jsonl": with_answer_last(questions, 6, 10),
        "multi-hop.jsonl": multi_hop(next(given.data.glob("*multihop*.json"))),
    }
    for name, records in logs.items():
        (out / name).write_text("".join(json.dumps(each) + "\n" for each in records))
    runs = {
        "verify": "verify three.jsonl --chunks top:2",
        "position": "probe position ten.jsonl",
        "order": "probe order multi-hop.jsonl --sample 5",
        "needle": "probe needle ten.jsonl --lengths 200,800 --depths 0,100 --repeats 1",
        "citations": "probe citations three.jsonl --sample 2",
    }
    with (
        served(given.serve, given.port, out) if given.serve else nullcontext(given.endpoint) as url
    ):
        for name, run in runs.items():
            print(f"\n$ ctxaudit {run}", flush=True)
            flags = f"--endpoint {url} --concurrency 1 -o {name}.json -o {name}.html"
            command = [sys.executable, "-m", "ctxaudit", *run.split(), *flags.split()]
            subprocess.run(command, cwd=out, check=True)
    verdict = json.loads((out / "verify.json").read_text())["arms"][0]["verdict"]
    if verdict != "harmful":
        sys.exit(f"Removing the answering passage came out {verdict}.")


if __name__ == "__main__":
    main()
