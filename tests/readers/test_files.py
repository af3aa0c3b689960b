"""Files as they come."""

import gzip
import io
import json
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.errors import UsageError
from ctxaudit.readers import json_entries, json_lines
from ctxaudit.readers.file import ARCHIVES, decoded_chunks
from ctxaudit.readers.json_entries import JsonEntries
from tests.readers.samples import content, jsonl, lines, read, record

zstd = import_module(ARCHIVES[".zst"])
RECORDS = [record(number) for number in range(3)]
TEXT = jsonl(RECORDS)
ROWS = TEXT.splitlines()
PRETTY = [json.dumps(value, indent=2) for value in RECORDS]
HEIGHT = PRETTY[0].count("\n") + 1


@pytest.fixture
def file(tmp_path):
    def write(data, name="calls.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write


def in_strings(value):
    return value | {key: json.dumps(value[key]) for key in ("request", "response")}


FORMS = {
    "plain.jsonl": (TEXT, [1, 2, 3]),
    "gzip.jsonl.gz": (gzip.compress(TEXT.encode()), [1, 2, 3]),
    "zstd.jsonl.zst": (zstd.compress(TEXT.encode()), [1, 2, 3]),
    "bom.jsonl": (TEXT.encode("utf-8-sig"), [1, 2, 3]),
    "joined-boms.jsonl": ("".join(f"\ufeff{row}\n" for row in ROWS), [1, 2, 3]),
    "powershell.txt": (TEXT.replace("\n", "\r\n").encode("utf-16"), [1, 2, 3]),
    "utf-16.jsonl.gz": (gzip.compress(TEXT.encode("utf-16-be")), [1, 2, 3]),
    "blank-lines.jsonl": ("\n" + "\n \n".join(ROWS), [2, 4, 6]),
    "no-newlines.jsonl": ("".join(ROWS), [1, 1, 1]),
    "pretty.jsonl": ("\n".join(PRETTY), [1, 1 + HEIGHT, 1 + 2 * HEIGHT]),
    "array.json": (json.dumps(RECORDS), [1, 1, 1]),
    "pretty-array.log": (json.dumps(RECORDS, indent=4), [2, 2 + HEIGHT, 2 + 2 * HEIGHT]),
    "trailing-comma.json": ("[\n" + "".join(f"{row},\n" for row in ROWS) + "]", [2, 3, 4]),
    "arrays.jsonl": (jsonl([RECORDS[:2], [], RECORDS[2:]]), [1, 1, 3]),
    "bodies-in-strings.jsonl": (jsonl(map(in_strings, RECORDS)), [1, 2, 3]),
    "records-in-strings.jsonl": (jsonl(ROWS), [1, 2, 3]),
    "prefix.log": ("".join(f"[12:00] {{main}} INFO {row} (3 ms)\n" for row in ROWS), [1, 2, 3]),
    "prefix-pretty.log": (
        "".join(f"DEBUG sent {value}\n" for value in PRETTY),
        [1, 1 + HEIGHT, 1 + 2 * HEIGHT],
    ),
    "nan.jsonl": (jsonl(value | {"latency": float("nan")} for value in RECORDS), [1, 2, 3]),
    "odd-numbers.jsonl": (
        jsonl([RECORDS[0] | {"size": 10**400}, RECORDS[1] | {"size": float("inf")}, RECORDS[2]]),
        [1, 2, 3],
    ),
    "documents.yaml": ("".join(f"--- {row}\n" for row in ROWS), [1, 2, 3]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_calls_at_their_true_lines(file, name):
    data, expected_lines = FORMS[name]
    reading = read(file(data, name))
    assert reading.skipped == []
    assert lines(reading.calls) == expected_lines
    assert content(reading) == content(read(*RECORDS))


def test_other_lines_are_named_and_not_quoted(file):
    others = ["secret started", "[INFO] secret", '{"level": "secret"}', "42", '{"secret": tru}']
    reading = read(file("".join(f"{other}\n{ROWS[0]}\n" for other in others)))
    assert lines(reading.calls) == [2, 4, 6, 8, 10]
    assert lines(reading.skipped) == [1, 3, 5, 7, 9]
    assert not any("secret" in skipped.reason for skipped in reading.skipped)


def test_a_line_cut_anywhere_loses_only_itself(file):
    for length in range(2, len(ROWS[1]), 3):
        cut = ROWS[1][:length]
        reading = read(file(f"{ROWS[0]}\n{cut}\n{ROWS[2]}\n{ROWS[0]}\n{cut}"))
        assert (lines(reading.calls), lines(reading.skipped)) == ([1, 3, 4], [2, 5]), cut


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_faulty_line_is_told_from_a_cut_one(file, newline):
    rows = [ROWS[0][:-1] + ",}", ROWS[0][:200], ROWS[0][:-1], ROWS[0]]
    reasons = [skipped.reason for skipped in read(file(newline.join(rows))).skipped]
    assert reasons[0].startswith("not valid JSON")
    assert reasons[1:] == ["the JSON is cut short"] * 2


def test_a_broken_element_of_a_pretty_array_is_named_at_the_fault(file):
    rows = json.dumps(RECORDS, indent=2).splitlines()
    rows[HEIGHT + 4] = rows[HEIGHT + 4].replace(":", "")
    reading = read(file("\n".join(rows)))
    assert lines(reading.calls) == [2, 2 + 2 * HEIGHT]
    assert [(skipped.line, skipped.reason) for skipped in reading.skipped] == [
        (HEIGHT + 5, "not valid JSON: expecting ':' delimiter")
    ]


@pytest.mark.parametrize("tail", ["", ",", ', {"request": {"mod'])
def test_a_cut_array_keeps_its_whole_elements(file, tail):
    reading = read(file(json.dumps(RECORDS)[:-1] + tail))
    assert len(reading.calls) == 3
    assert [skipped.reason for skipped in reading.skipped] == ["the JSON is cut short"]


@pytest.mark.parametrize(("module", "suffix"), [(gzip, "gz"), (zstd, "zst")])
def test_a_cut_archive_keeps_what_was_read(file, module, suffix):
    packed = module.compress(jsonl(map(record, range(1000))).encode())
    reading = read(file(packed[: len(packed) * 2 // 3], f"calls.jsonl.{suffix}"))
    assert 300 < len(reading.calls) < 1000
    assert lines(reading.calls) == list(range(1, len(reading.calls) + 1))
    assert any("archive is cut short" in skipped.reason for skipped in reading.skipped)


def test_lone_surrogates_and_stray_bytes_do_not_lose_a_call(file):
    row = ROWS[0].encode()
    reading = read(file(row.replace(b"Where", rb"\ud83d") + b"\n" + row.replace(b"Where", b"\xe9")))
    assert [call.messages.block.text[0] for call in reading.calls] == ["\ud83d", "\ufffd"]


@pytest.mark.parametrize("depth", [250, 100_000])
def test_deep_nesting_is_refused(file, depth):
    deep = ROWS[0].replace('"role": "user"', f'"x": {"[" * depth}{"]" * depth}, "role": "user"')
    reading = read(file(f"{deep}\n{ROWS[1]}\n"))
    assert lines(reading.calls) == [2]
    assert "limit of 200 levels" in reading.skipped[0].reason


def test_an_array_on_one_line_is_handed_on_before_it_is_all_read():
    chunks = iter([b"[" + ROWS[0].encode(), b"," + ROWS[1].encode(), b"]"])
    assert list(json_lines.JsonLines(chunks)) == []
    assert len(list(chunks)) == 2


def test_an_entry_past_the_size_limit_is_refused_and_an_array_may_pass_it(file, monkeypatch):
    monkeypatch.setattr(json_entries, "MAX_ENTRY", 2**20)
    monkeypatch.setattr(json_lines, "MAX_ENTRY", 2**20)
    large = [record(0, padding="x" * size) for size in (2**20, 2**23)]
    array = [record(1, padding="x" * 2**19)] * 9
    reading = read(file(jsonl([*large, array])))
    assert lines(reading.calls) == [3] * 9
    assert ["larger than the limit" in skipped.reason for skipped in reading.skipped] == [True] * 2


PIECES = [*ROWS, *PRETTY, ROWS[0][:90], PRETTY[0][:200], "[", "]", ",", "\n", "\n", "noise ", "{"]


def shown(entries):
    return [repr((entry.line, getattr(entry, "value", entry))) for entry in entries]


@given(
    st.lists(st.sampled_from([*PIECES, " " * 5000, "x" * 5000]), max_size=30), st.integers(1, 99)
)
def test_entries_do_not_depend_on_where_chunks_end(pieces, size):
    text = "".join(pieces)
    whole = shown(JsonEntries([text]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_entries, "CHUNK", 2 * size)
        assert shown(JsonEntries(text[at : at + size] for at in range(0, len(text), size))) == whole


ODD_LINES = ['{"a": NaN}', '{"a": "\\ud800 \u00e9"}', '{"a": 1} {"b": 2}', "\ufeff", "\r", " "]
LINE_PIECES = [*PIECES, *ODD_LINES, *(f"{row}\n" for row in ROWS * 4)]


@given(st.lists(st.sampled_from(LINE_PIECES), max_size=20), st.integers(1, 999))
def test_lines_read_from_their_bytes_are_the_entries_of_their_text(pieces, size):
    text = "".join(pieces)
    data = text.encode()
    lines = json_lines.JsonLines(data[at : at + size] for at in range(0, len(data), size))
    found = list(lines)
    found += JsonEntries(decoded_chunks(lines.rest, is_start=False), lines.line)
    assert shown(found) == shown(JsonEntries([text]))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: [1\nb: 2", "not valid YAML"),
        ("[" * 300 + "]" * 300, "limit of 200 levels"),
        ("&a [*a]", "larger than the limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "larger than the limit",
        ),
    ],
    ids=["broken", "deep", "circular", "swelling"],
)
def test_bad_yaml_is_refused(file, text, reason):
    [skipped] = read(file(text, "cassette.yaml")).skipped
    assert reason in skipped.reason


def test_python_tags_in_yaml_are_plain_data(file):
    text = "model: gpt-4o\nmessages: !!python/tuple\n- {role: user, content: !!python/name:id Hi}"
    assert read(file(text, "request.yaml")).calls[0].messages.block.text == "Hi"


def test_a_folder_gives_its_likely_logs_once(file, tmp_path):
    taken = ["000000.gz", "a/calls.jsonl", "a/calls.log.1", "b.JSON", "c.ndjson.2026-06-01.gz"]
    left = [".git/a.json", "node_modules/a.json", "README.md", "ctxaudit.yaml", "a.tar.gz"]
    for name in taken + left:
        file(gzip.compress(TEXT.encode()) if name.endswith(".gz") else TEXT, name)
    reading = read(tmp_path, tmp_path / "a" / ".." / "b.JSON", f"{tmp_path}/**/*.jsonl")
    assert [call.file for call in reading.calls[::3]] == [str(tmp_path / name) for name in taken]
    assert (reading.files, reading.skipped) == (len(taken), [])


@pytest.mark.parametrize("data", [b"", b"\n\n", bytes(range(256)) * 50, b'[{"a": 1}, {"b": 2}]'])
def test_a_file_with_no_calls_is_named_once(file, data):
    reading = read(file(data))
    assert (len(reading.calls), len(reading.skipped)) == (0, 1)


@pytest.mark.parametrize("name", ["missing.jsonl", "*.jsonl", "."])
def test_naming_nothing_is_an_error(tmp_path, name):
    with pytest.raises(UsageError, match=r"no such file|no log files"):
        read(tmp_path / name)


def test_standard_input_can_be_read_again(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16"))))
    for _ in range(2):
        assert [call.file for call in read("-", "-").calls] == ["<stdin>"] * 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT.encode()], daemon=True).start()
    assert lines(read(pipe).calls) == [1, 2, 3]


def test_a_file_is_read_over_http_and_its_query_is_not_shown(file, tmp_path):
    file(gzip.compress(TEXT.encode()), "calls.jsonl.gz")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}/calls.jsonl.gz"
        reading = read(f"{url}?signature=secret")
        web.shutdown()
    assert [call.file for call in reading.calls] == [url] * 3
