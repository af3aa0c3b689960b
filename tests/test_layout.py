import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.layout import Style, find_layout
from ctxaudit.layout.styles import headers
from ctxaudit.trace import Kind, Part, Passage
from tests.rag import QUESTION, STYLES, as_json, passages, prompt, sources
from tests.traffic import Writer

TEXTS = passages(Writer(1), 4)
A, B, C, D = TEXTS
SCORES = [0.4, 0.9, 0.7, 0.2]
RULE = "-" * 21


def layout(text, role="user", logged=()):
    kind = Kind.TOOL_RESULT if role == "tool" else Kind.TEXT
    return find_layout(Part(kind, role, text), [Passage(each) for each in logged])


def bodies(text, role="user", logged=()):
    return [text[slice(*chunk.body)] for chunk in layout(text, role, logged).chunks]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("frame", ["{}", "Context:\n{}", "<context>\n{}\n</context>"])
def test_chunks_and_their_scores(style, frame):
    text = prompt(frame.format(STYLES[style](TEXTS, SCORES)))
    assert bodies(text) == TEXTS
    assert [chunk.score for chunk in layout(text).chunks] == SCORES


@pytest.mark.parametrize(
    "text",
    [
        "Use the following pieces of context to answer the question at the end.\n\n"
        f"{A}\n\n{B}\n\nQuestion: {QUESTION}\nHelpful Answer:",
        f"You answer questions.\nQuestion: {QUESTION} \nContext: {A}\n\n{B} \nAnswer:",
        f"Context information is below.\n{RULE}\npage_label: 3\nfile_path: a.pdf\n\n{A}\n\n"
        f"page_label: 9\nfile_path: b.pdf\n\n{B}\n{RULE}\nGiven the context information, answer."
        f"\nQuery: {QUESTION}\nAnswer: ",
        f"Context information is below.\n{RULE}\n{A}\n\n{B}\n{RULE}\nGiven the context"
        f" information, answer.\nQuery: {QUESTION}\nAnswer: ",
        f'<documents>\n<document index="1">\n<source>a.md</source>\n<document_content>\n{A}\n'
        f'</document_content>\n</document>\n<document index="2">\n<source>b.md</source>\n'
        f"<document_content>\n{B}\n</document_content>\n</document>\n</documents>\n{QUESTION}",
        f"Use these sources: [Source 1] {A}\n[Source 2] {B}\n{QUESTION}",
        f"Content: {A}\nSource: a.md\n\nContent: {B}\nSource: b.md\n\nQuestion: {QUESTION}",
        "Use the following pieces of retrieved context to answer.\n"
        f"Question: {QUESTION}\nContext: {A}\n\n{B}\nAnswer:",
        f"Use the following context.\n<context>\n{A}\n{B}\n</context>",
        f"{QUESTION}\n\nSources:\nfees.pdf#page=2: {A}\nStaff Guide.md: {B}",
        f"Document[1]:\n{A}\n\nDocument[2]:\n{B}\n\nQuestion: {QUESTION}",
        f"  Document 1:\n  {A}\n  Document 2:\n  {B}\n  Question: {QUESTION}\n  Answer:",
        f"Read:\n[Document(metadata={{'page': 3}}, page_content={A!r}), "
        f"Document(page_content={B!r}, metadata={{}})]\n\n{QUESTION}",
        "".join(f"ID: 7\n\u251c\u2500 Title: a\n\u2514\u2500 Content:\n{t}\n\n" for t in (A, B))
        + "The above is the knowledge base.",
        f"Context:\n1. {A}\n2. {B}\n\nQuestion: {QUESTION}",
        f"{QUESTION}\n\nSource 1:\n{A}\n\nSource 2:\n{B}\n\nThank you very much.",
    ],
)
def test_common_templates(text):
    assert bodies(text) == [A, B]


@pytest.mark.parametrize(
    "template",
    [
        "[Source {n}] score={score}\n{text}",
        "[Doc {n}] handbook.pdf (relevance: {score})\n{text}",
        "Document {n} [score={score}]\n{text}",
        "Chunk {n} - similarity {score}:\n{text}",
        "Result {n}: Returns\nScore: {score}\n{text}",
        "Title: Returns\nScore: {score}\nContent: {text}",
        "[Fonte {n}] (score: {score})\n{text}",
        "[\u8cc7\u6599{n}, score={score}]\n{text}",
        "[Beleg {n}]\nRelevanz: {score}\n{text}",
        "## fees-{n}.md (score: {score})\n{text}",
        "[Source {n}] (similarity: 0.5, rerank_score: {score})\n{text}",
        "[Source {n}] (title: Par score 72, score: {score})\n{text}",
        "{n}. (score {score}) {text}",
        "[kb-{n}7] (score: {score}) {text}",
        "<doc><content>{text}</content><score>{score}</score></doc>",
    ],
)
def test_scores_in_headers(template):
    rows = enumerate(zip(SCORES, TEXTS, strict=True), 1)
    text = prompt("\n".join(template.format(n=n, score=s, text=t) for n, (s, t) in rows))
    assert bodies(text) == TEXTS
    assert [chunk.score for chunk in layout(text).chunks] == SCORES


def test_passages_that_are_questions_and_answers():
    pairs = [f"Question: {QUESTION}\nAnswer: {text}" for text in TEXTS]
    assert bodies(prompt(sources(pairs))) == pairs


def test_a_logged_passage_ends_the_last_chunk():
    last = f"{B}\n\n{C}"
    assert bodies(f"{sources([A, last])}\n\n{D}", logged=[A, last]) == [A, last]


def test_a_distance_ranks_the_other_way():
    text = f"[Source 1] (distance: 0.2)\n{A}\n\n[Source 2, distance=0.7]\n{B}"
    assert [(c.label, c.score) for c in layout(text).chunks] == [("1", -0.2), ("2", -0.7)]


def test_a_label_after_the_content():
    results = (f"<result><content>{t}</content><source>{t[:4]}</source></result>" for t in (A, B))
    assert [c.label for c in layout("\n".join(results)).chunks] == [A[:4].strip(), B[:4].strip()]


def test_the_rerankers_score_wins_in_json():
    items = [{"text": t, "score": 0.5, "rerank_score": s} for t, s in ((A, 0.9), (B, 0.1))]
    assert [chunk.score for chunk in layout(json.dumps(items), "tool").chunks] == [0.9, 0.1]


def test_round_scores_count_where_the_chunks_are_called_sources():
    assert [chunk.score for chunk in layout(sources([A, B], [8, 3.5])).chunks] == [8, 3.5]


def test_a_search_result_in_json():
    text = as_json(TEXTS, SCORES)
    assert bodies(text, "tool") == TEXTS
    assert [chunk.score for chunk in layout(text, "tool").chunks] == SCORES
    assert bodies(text[:-40], "tool") == TEXTS[:3]


def test_logged_passages_are_found_however_they_are_laid_out():
    plain = f"Help the customer. {A} {B[:150]} {QUESTION}"
    assert bodies(plain, logged=TEXTS) == [A, B[:150].strip()]
    assert layout(plain, logged=TEXTS).style == Style.PLAIN
    listed = f"Read these.\n(a) {A}\n(b) {B}\n{QUESTION}"
    wholes = [listed[slice(*chunk.whole)] for chunk in layout(listed, logged=TEXTS).chunks]
    assert wholes == [f"(a) {A}", f"(b) {B}"]


def test_a_worked_example_before_the_real_chunks():
    example = f"{sources([C, D])}\nQuestion: Who pays?\nAnswer: The store does [Source 1]."
    assert bodies(f"{example}\n\n{prompt(sources([A, B]))}") == [A, B]


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("system", "\n\n---\n\n".join(f"## Policy {n}\n{t}" for n, t in enumerate(TEXTS))),
        ("system", "\n\n---\n\n".join(TEXTS)),
        ("system", f"You are the help desk.\n<context>\n{A}\n</context>\nBe brief."),
        ("system", f"Cite well.\n<example>\n{sources(TEXTS)}\n</example>"),
        ("system", f"For example:\n{sources([A, B])}\nQuestion: Who?\nAnswer: The store does."),
        ("system", f"Text comes in <document> tags. {A} It ends with </document> each time."),
        ("system", "Read the context.\n" + "".join(f"[{n}] Check that {A[:99]}\n" for n in "123")),
        ("system", f"{A}\n\n## Memory\nYou have a persistent memory. Save what you learn in it."),
        ("system", f"Think inside <scratchpad></scratchpad> tags before you answer. {A}"),
        ("user", "\n\n---\n\n".join(f"Q: {QUESTION}\nA: {t}" for t in TEXTS) + "\n\nQ: Why?"),
        ("user", f"Is my essay fine?\n{A}\n\nReferences\n[1] {B[:120]}\n[2] {C[:120]}"),
        ("tool", "\n\n---\n\n".join(TEXTS)),
        ("tool", f"# Prompts\n{A}\n{B}\n```\n{sources([C, D])}\n```\n\n## Memory\n- {A}"),
        ("tool", "".join(f"[{n}] x = run(a_{n}, b={{}}); {'y = f(x); ' * 9}\n" for n in range(5))),
        ("tool", json.dumps([{"title": "Fix", "content": t, "status": "open"} for t in TEXTS])),
        ("system", "\n---\n".join(f"{t}\nScore: {n}" for n, t in enumerate(TEXTS, 2))),
        ("user", "\n".join(f'<wine score="8.{n}">{t}</wine>' for n, t in enumerate(TEXTS))),
        ("user", "\n".join(f'<review score="0.{n}">{t}</review>' for n, t in enumerate(TEXTS))),
        ("user", json.dumps([{"id": 1, "score": 4.0, "text": t} for t in TEXTS])),
        ("tool", json.dumps([{"title": "Inn", "price": 90, "snippet": t} for t in TEXTS])),
        ("user", "\n".join(f"[Speaker {n}] {t}" for n, t in enumerate(TEXTS, 1))),
        ("user", "Why is it slow?\n\n## Memory\n- postgres 900 MB\n- redis 2.1GiB"),
        ("user", "Why is it slow?\n\n## Memory\n- 93% used\n\n## Disk\n- 12% used"),
        ("user", "\n".join(f"[Epoch {n}] score: 0.{n}\n{t}" for n, t in enumerate(TEXTS, 1))),
        ("assistant", sources(TEXTS)),
    ],
)
def test_what_only_looks_like_retrieval_or_memory(role, text):
    assert layout(text, role) is None


@pytest.mark.parametrize(
    "memory",
    [
        "<memory>\nAna lives in Porto.\nShe prefers trains.\n</memory>",
        "<scratchpad>Tried the north depot; nothing there.</scratchpad>",
        "## What you remember about the user\n- Lives in Porto\n- Prefers trains",
        "Memories:\nAna lives in Porto. She prefers trains.",
    ],
)
def test_memory(memory):
    text = f"{A}\n\n{memory}\n\n## Style\n{B}"
    assert [text[slice(*span)] for span in layout(text, "system").memory] == [memory]


_FRAGMENTS = [
    *(A, B, "\n", "\n\n", "\n---\n", " ", "[Source 1]", "\n[Source 2] ", "\n[1] ", "\n[2] "),
    *("<doc>", "</doc>", "<context>\n", "</context>", "\nContext:\n", "\nQuestion: why?"),
    *("\n<memory>\n", "</memory>", "\nMemory:\n", "\nsource: a\n", "score: 0.5", '[{"text":"'),
]


@given(st.lists(st.sampled_from(_FRAGMENTS), max_size=25), st.booleans())
def test_spans_are_ordered_and_nested(fragments, is_logged):
    text = "".join(fragments)
    if found := layout(text, logged=TEXTS if is_logged else ()):
        edges = [e for c in found.chunks for e in (c.whole.start, *c.body, c.whole.end)]
        zones = [edge for span in sorted(found.retrieved + found.memory) for edge in span]
        for offsets in (edges, zones):
            assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])


CODE = [
    f"Call it so:\n\n    {name}_all(x={{1: 2}})\n    a = b | c\n" * 4 + "Done." for name in "fg"
]
POLICY = f"You are the harbour's help desk.\n\n{C}\n\n{D}"


def filed(texts):
    return "\n\n".join(f"file_path: docs/{n}.txt\n\n{text}" for n, text in enumerate(texts))


def ruled(context, after=POLICY):
    return f"Use the context information below to help.\n{RULE}\n{context}\n{RULE}\n{after}"


@pytest.mark.parametrize("write", [filed, sources, "\n\n".join])
@pytest.mark.parametrize("texts", [[A, B], [A]])
def test_the_rule_that_opened_the_context_closes_it(write, texts):
    assert bodies(ruled(write(texts)), "system") == texts


def test_an_underlined_heading_does_not_close_the_context():
    texts = [A, f"{B}\n\n{'Tides'.ljust(len(RULE), 's')}\n{RULE}\n\n{C}"]
    assert bodies(ruled(filed(texts)), "system") == texts


def test_a_rule_under_every_header_does_not_close_the_context():
    text = "".join(f"{RULE}\nSource {n}:\n{RULE}\n{t}\n" for n, t in enumerate([A, B], 1))
    assert bodies(f"{text}\nQuestion: {QUESTION}")[-1].endswith(B)


def test_fields_head_technical_text_only_in_a_context():
    assert bodies(ruled(filed(CODE)), "system") == CODE
    assert layout(f"Fix the bug in these files:\n\n{filed(CODE)}") is None


def test_an_indented_template():
    text = (
        f"  These documents may help:\n\n  {filed([A, B])}\n\n"
        f"  Instruction: Based on the above documents, reply.\n  {POLICY}"
    )
    assert bodies(text, "system") == [A, B]


def test_a_list_of_strings_is_chunks_only_as_the_context():
    texts = [f'The "tide" table. {A}', B, C]
    text = f"<context>\n{json.dumps(texts)}\n</context>\n\n<question>\n{QUESTION}\n</question>"
    assert [json.loads(f'"{body}"') for body in bodies(text)] == texts
    assert layout(f"Name the source language of each.\n{json.dumps(texts)}") is None


def test_the_quick_test_for_headers_passes_every_line_that_is_one():
    nouns = "source document doc passage chunk excerpt snippet context result citation quelle"
    words = [*nouns.split(), "search result", "url", "title", "file_path", "page_label", "a.md", ""]
    lines = product(
        ["", " ", "\t", "- ", "\u251c\u2500 ", "1. ", "## ", "**", "== "],
        ["", "[", "[[", "("],
        [case(word) for word in words for case in (str.lower, str.title)],
        [" 1", " [1]", ": a", "1"],
        ["]", ":", "**", " (score 0.5)", "] score: 0.5"],
    )
    patterns = headers._NAMED, headers._NUMBERED, headers._NAMES_SOURCE
    found = [f"\n{''.join(line)} text\n" for line in lines]
    found = [line for line in found if any(pattern.search(line) for pattern in patterns)]
    assert len(found) > 1000
    assert [line for line in found if not headers._ANY_HEADER.search(line)] == []
