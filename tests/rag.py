"""Seeded builders of retrieval traffic."""

import json

from tests.traffic import message, openai

SYSTEM = "Answer from the sources only, and cite each claim as [Source N]."
REMINDER = "Answer from the sources above only."
QUESTION = "When does the courier return a damaged parcel?"
BURIED = [0.52, 0.61, 0.48, 0.95, 0.58, 0.55, 0.5]
SANDWICH = [0.95, 0.61, 0.55, 0.48, 0.5, 0.58, 0.9]


def _each(template, joiner="\n\n"):
    def write(texts, scores=None):
        notes = [f"score: {score}\n" for score in scores] if scores else [""] * len(texts)
        chunks = enumerate(zip(notes, texts, strict=True), 1)
        return joiner.join(template.format(n=n, text=note + text) for n, (note, text) in chunks)

    return write


sources = _each("[Source {n}]\n{text}")
STYLES = {
    "sources": sources,
    "numbers": _each("[{n}] {text}"),
    "documents": _each("Document {n}:\n{text}"),
    "headings": _each("### Passage {n}\n{text}", "\n\n---\n\n"),
    "tags": _each('<doc id="{n}">\n{text}\n</doc>', "\n"),
    "rules": _each("{text}", "\n\n---\n\n"),
    "fields": _each("file_path: /kb/{n}a.md\n{text}"),
}


def as_json(texts, scores, key="score"):
    pairs = enumerate(zip(texts, scores, strict=True), 1)
    return json.dumps({"results": [{"id": n, "text": t, key: s} for n, (t, s) in pairs]})


def passages(writer, count, tokens=60):
    return [writer.prose(tokens) for _ in range(count)]


def logged(texts, scores):
    return [{"text": text, "score": score} for text, score in zip(texts, scores, strict=True)]


def prompt(context, question=QUESTION):
    return f"{context}\n\n{REMINDER}\n\nQuestion: {question}"


def ask(content, seconds=0, reply="Done.", system=SYSTEM, history=(), **request):
    messages = [message("system", system), *history, message("user", content)]
    return openai(seconds, reply, messages=messages, **request)


def scored(writer, scores, seconds=0, tokens=60, **options):
    texts = passages(writer, len(scores), tokens)
    return ask(prompt(sources(texts)), seconds, **options) | {"retrieved": logged(texts, scores)}


def searched(result):
    """A call that carries a search tool's result."""
    use = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    messages = [
        message("user", QUESTION),
        {"role": "assistant", "content": None, "tool_calls": [use]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
    ]
    return openai(0, messages=messages)


def conversation(writer, counts, answer=600, tokens=100, keep_chunks=False, **request):
    """A turn for each count of chunks."""
    history, records = [], []
    for turn, count in enumerate(counts):
        question, reply = writer.sentence(), writer.prose(answer)
        content = prompt(sources(passages(writer, count, tokens)), question)
        record = ask(content, 30 * turn, reply, history=history, **request)
        records.append(record | {"session_id": "s"})
        history += [message("user", content if keep_chunks else question)]
        history += [message("assistant", reply)]
    return records
