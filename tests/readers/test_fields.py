"""What a call keeps of the rest of its log: fields, project and expected answer."""

from tests.readers.samples import read, record


def test_other_keys_become_fields_and_are_shared():
    extra = {"metadata": {"tenant": "acme", "paid": True}, "tags": ["b", "a"], "expected": 42}
    one, other = read(record(0) | extra, record(1) | extra).calls
    assert dict(one.fields) == {"metadata.tenant": "acme", "metadata.paid": "true", "tags": "a,b"}
    assert one.fields is other.fields
    assert one.expected == ("42",)


def test_the_request_names_its_user():
    logged = record(0)
    logged["request"] |= {"user": "u1", "metadata": {"feature": "search"}}
    assert read(logged).calls[0].fields == (("metadata.feature", "search"), ("user", "u1"))


def test_no_header_key_or_prose_is_a_field():
    private = {
        "request_headers": {"x-org": "acme"},
        "apiKey": "abc",
        "note": "sk-abcdef",
        "user_prompt": "hello",
        "q": "what did the doctor say about my results?",
    }
    [call] = read(record(0) | private | {"prompt_version": 3}).calls
    assert call.fields == (("prompt_version", "3"),)


def test_what_is_mapped_is_not_a_field():
    logged = {"m": "gpt-4o", "about": {"q": "hello", "tenant": "acme"}}
    [call] = read(logged, fields={"model": "m", "messages": "about.q"}).calls
    assert call.fields == (("about.tenant", "acme"),)


def test_a_span_takes_its_service_and_the_user_of_its_trace():
    chat = {"gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 9}
    spans = [
        {"traceId": "t", "spanId": "root", "attributes": {"user.id": "u1"}},
        {"traceId": "t", "spanId": "chat", "parentSpanId": "root", "attributes": chat},
    ]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    export = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
    [call] = read(export).calls
    assert (call.project, call.fields) == ("shop", (("user", "u1"),))
