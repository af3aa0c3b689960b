import pytest

from ctxaudit.config.documents import load_document
from ctxaudit.errors import UsageError

TEXT = "name: café\nsteps:\n  - a: 1\n  - b: 2026-01-02\n    3: x\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "rule.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_data_and_lines_in_any_encoding(file, encoding, newline):
    file.write_text(TEXT, encoding, newline=newline)
    document = load_document(file)
    assert document.data == {"name": "café", "steps": [{"a": 1}, {"b": "2026-01-02", "3": "x"}]}
    assert str(document.error(["steps", 1, "3"], "wrong")) == f"{file}:5: wrong"
    assert str(document.error(["steps", 0, "absent"], "wrong")) == f"{file}:3: wrong"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: [1\nc: 2\n", ":3: not valid YAML"),
        (b"a: 1\nb: 2\na: 3\n", ":3: not valid YAML: the key 'a' is given twice"),
        (b"a: !!python/name:os.getcwd\n", ":1: not valid YAML"),
        (b"a: 1\n---\nb: 2\n", ":2: not valid YAML"),
        (b"a: caf\xe9\n", ":1: not plain UTF-8"),
        (b"a: !!int x\n", ": not valid YAML"),
    ],
)
def test_unreadable_files(file, content, message):
    file.write_bytes(content)
    with pytest.raises(UsageError, match=f"rule.yaml{message}"):
        load_document(file)


def test_a_merged_key_may_be_overridden(file):
    file.write_text("a: &a {x: 1}\nb: [&b {<<: *a, x: 2}]\nc: {<<: *b, x: 3}\n")
    assert load_document(file).data == {"a": {"x": 1}, "b": [{"x": 2}], "c": {"x": 3}}


def test_a_misspelt_key_is_not_reported_as_missing(file):
    file.write_text("id: x\nmesage: y\n")
    keys = {"id": {}, "message": {}}
    schema = {"properties": keys, "required": list(keys), "additionalProperties": False}
    with pytest.raises(UsageError, match=r":2: unknown key 'mesage'\. Did you mean 'message'\?"):
        load_document(file, schema)
