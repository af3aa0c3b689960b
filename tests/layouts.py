"""Ways in which applications put passages into a prompt, and texts that only look like them."""
# ruff: noqa: RUF001

import csv
import io
import json
import textwrap
from typing import NamedTuple

import yaml

from tests.traffic import message, openai

RULE = "-" * 21


class Found(NamedTuple):
    n: int
    text: str
    file: str
    title: str
    score: float


def each(template, found, joiner="\n\n"):
    return joiner.join(template.format(**one._asdict()) for one in found)


def user(text):
    return [message("user", text)]


def system(text, question):
    return [message("system", text), message("user", question)]


def result(text, question):
    use = {"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    return [
        message("user", question),
        {"role": "assistant", "content": None, "tool_calls": [use]},
        {"role": "tool", "tool_call_id": "c1", "content": text},
    ]


def as_csv(found):
    out = io.StringIO()
    rows = [("datei", "wert", "inhalt"), *((f.file, f.score, f.text) for f in found)]
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    return out.getvalue()


def records(found):
    return [{"quelle": f.file, "wert": f.score, "inhalt": f.text} for f in found]


def in_two_paragraphs(found):
    return [f._replace(text=f"{f.text[:150].strip()}\n\n{f.text[150:].strip()}") for f in found]


def wrapped(found):
    return [f._replace(text=textwrap.fill(f.text, 70)) for f in found]


def parts(*texts):
    return [message("user", [{"type": "text", "text": text} for text in texts])]


# Each takes what was found and the question. The names say whose form it follows.
LAYOUTS = {
    "langchain stuffing": lambda f, q: user(f"Notes:\n{each('{text}', f)}\n\nAsked: {q}\nReply:"),
    "llamaindex metadata": lambda f, q: user(
        f"Voici le contexte.\n{RULE}\n"
        + each("page_label: {n}\nfile_name: {file}\n\n{text}", f)
        + f"\n{RULE}\nRépondez sans autre savoir.\nRequête : {q}\nRéponse : "
    ),
    "haystack loop": lambda f, q: user(
        "\nLies dies.\n\nMaterial:\n" + each("\n    {text}\n", f, "") + f"\n\nFrage: {q}\nAntwort:"
    ),
    "dify": lambda f, q: system(
        f"以下は知識です。\n<知識>\n{each('{text}', f, chr(10))}\n</知識>\n\n簡潔に答えて。", q
    ),
    "open webui": lambda f, q: user(
        "### Aufgabe:\nAntworte knapp.\n\n<kontext>\n"
        + each('<beleg id="{n}" name="{file}">{text}</beleg>', f, "\n")
        + f"\n</kontext>\n\n<anfrage>\n{q}\n</anfrage>"
    ),
    "spring ai": lambda f, q: user(
        f"{q}\n\nEl material va entre {RULE}\n\n{RULE}\n{each('{text}', f, chr(10))}\n{RULE}\n\n"
        "Responde solo con ese material."
    ),
    "semantic kernel": lambda f, q: user(
        each("  Name: {title}\n  Value: {text}\n  Link: https://kb.test/{file}\n  -------", f, "\n")
        + f"\n\n{q}\n\nName the pages that you used."
    ),
    "yaml": lambda f, q: user(
        yaml.safe_dump({"treffer": records(f)}, sort_keys=False, allow_unicode=True) + f"\n{q}"
    ),
    "markdown table": lambda f, q: user(
        "| datei | inhalt | wert |\n|---|---|---|\n"
        + each("| {file} | {text} | {score} |", f, "\n")
        + f"\n\n{q}"
    ),
    "markdown headings": lambda f, q: system(
        "# Rolle\nDu hilfst.\n\n# Wissen\n\n"
        + each("## {title}\n{text}", in_two_paragraphs(f))
        + "\n\n# Regeln\nSei kurz.",
        q,
    ),
    "csv": lambda f, q: user(f"{q}\n\n```csv\n{as_csv(f)}```"),
    "numbered list": lambda f, q: user(f"Fakta:\n{each('{n}) {text}', f, chr(10))}\n{q}"),
    "bullets": lambda f, q: system(f"Du vet detta:\n{each('- {text} ({file})', f, chr(10))}", q),
    "chinese headers": lambda f, q: user(
        "已知信息：\n" + each("【资料{n}】（相关度：{score}）\n{text}", f, "\n") + f"\n问题：{q}"
    ),
    "json lines": lambda f, q: result("\n".join(map(json.dumps, records(f))), q),
    "json result": lambda f, q: result(json.dumps({"treffer": records(f)}, indent=2), q),
    "python pairs": lambda f, q: user(f"{[(one.text, one.score) for one in f]}\n\n{q}"),
    "text result": lambda f, q: result(each("Трефф {n} ({score})\n{text}", wrapped(f)), q),
    "source footers": lambda f, q: user(each("{text}\nFonte: {file}", f) + f"\n\nPergunta: {q}"),
    "a part each": lambda f, q: parts(*(one.text for one in f), q),
    "triple quotes": lambda f, q: user(
        "Use the articles.\n\n" + each('Article:\n"""\n{text}\n"""', f) + f"\n\nAsk: {q}"
    ),
    "titles": lambda f, q: system("Help.\n\n" + each("{title}\n{text}", f), q),
    "rules": lambda f, q: user(each("{text}", in_two_paragraphs(f), "\n\n###\n\n") + f"\n\n{q}"),
    "file prefixes": lambda f, q: user(f"{q}\n\nBronnen:\n" + each("{file}: {text}", f, "\n")),
}


def prose(writer, script, tokens=70):
    if script == "latin":
        return writer.prose(tokens)
    letters = [chr(0x4E00 + 7 * n) for n in range(900)]
    return "".join("".join(writer.choices(letters, k=17)) + "。" for _ in range(tokens // 6))


def searches(writer, corpus=40, script="latin", calls=24):
    """For each call, six passages in falling order of score, and a question."""
    texts = {}
    for _ in range(calls):
        scores = sorted((writer.randint(300, 950) / 1000 for _ in range(6)), reverse=True)
        found = []
        for n, (at, score) in enumerate(zip(writer.sample(range(corpus), 6), scores, strict=True)):
            if at not in texts:
                texts[at] = prose(writer, script), prose(writer, script)[:24].strip()
            found.append(Found(n + 1, texts[at][0], f"kb/page{at}.md", texts[at][1], score))
        question = prose(writer, script)[:40].strip()
        yield found, question + ("?" if script == "latin" else "？")


def log_of(layout, searched):
    return [openai(30 * n, messages=layout(*each)) for n, each in enumerate(searched)]


def _essay(writer, _):
    return "\n\n".join(writer.prose(90) for _ in range(6))


def _mails(writer, _):
    head = "From: {0}@firm.test\nSubject: Re: order {1}\n\n"
    mails = (head.format(writer.id(), n) + writer.prose(80) for n in range(5))
    return "\n\n---\n\n".join(mails)


def _code(writer, pool):
    body = "def f{0}(x):\n    y = g(x, {0})\n    return {{'a': y[{0}], 'b': h(y)}}\n" * 4
    files = writer.sample(range(len(pool)), 5)
    return "\n".join(f"# src/m{n}.py\n{body.format(n)}" for n in files)


def _transcript(writer, pool):
    turns = (f"Ana: {writer.prose(40)}\nBot: {writer.choice(pool)}" for _ in range(4))
    return "\n".join(turns)


def _meeting(writer, _):
    return "\n".join(f"[00:{n}0:07] {writer.id()}: {writer.prose(50)}" for n in range(6))


def _chapters(writer, _):
    return "\n\n".join(f"## {writer.sentence()}\n{writer.prose(90)}" for _ in range(5))


def _draft(writer, pool):
    pool[writer.randrange(8)] = writer.prose(70)
    return "\n\n".join(pool[:8])


def _window(writer, pool):
    pool += [writer.prose(70) for _ in range(4)]
    return "\n\n".join(pool[-6:])


# Each takes a writer and twenty paragraphs that last from call to call.
LOOKALIKES = {
    "essay": _essay,
    "mail thread": _mails,
    "code": _code,
    "transcript": _transcript,
    "meeting": _meeting,
    "chapters": _chapters,
    "revised draft": _draft,
    "sliding window": _window,
    "fixed examples": lambda _, pool: "\n\n".join(pool[:6]),
    "shuffled examples": lambda writer, pool: "\n\n".join(writer.sample(pool[:6], 6)),
    "optional instructions": lambda w, pool: "\n\n".join(p for p in pool[:12] if w.random() < 0.5),
}
