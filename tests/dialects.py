"""Chat Completions records, said again in each other API and in a tracer's export."""

import json

from tests.traffic import CLAUDE, MARKER

APIS = "chat", "responses", "anthropic", "gemini", "interactions", "bedrock"
DIALECTS = *APIS, "langfuse"


def in_dialect(dialect, records):
    return [_WRITERS[dialect](record, n) for n, record in enumerate(records)]


def _pieces(message):
    """Each part as a kind and its values."""
    content = message.get("content") or []
    for part in [{"text": content}] if isinstance(content, str) else content:
        if "text" in part:
            yield "text", part["text"]
        else:
            yield "image", part["image_url"]["url"].partition(",")[2]
    for use in message.get("tool_calls", ()):
        yield "call", (use["id"], use["function"]["name"], use["function"]["arguments"])


def _parts(record):
    request, response = record["request"], record["response"]
    messages = request["messages"]
    system = messages[0]["content"] if messages[0]["role"] == "system" else None
    reply = response["choices"][0]["message"] if "choices" in response else None
    tools = [tool["function"] for tool in request.get("tools", ())]
    sampling = {key: request[key] for key in ("temperature", "seed") if key in request}
    return system, messages[bool(system) :], tools, sampling, reply


def _alternating(messages, convert, key="content", assistant="assistant"):
    merged = []
    for message in messages:
        role = assistant if message["role"] == "assistant" else "user"
        if not merged or merged[-1]["role"] != role:
            merged.append({"role": role, key: []})
        merged[-1][key] += convert(message)
    return merged


def _declared(tool, **schema):
    return {key: value for key, value in tool.items() if key != "parameters"} | schema


def _with(record, request, response, **more):
    request = {key: value for key, value in request.items() if value not in (None, [])}
    return record | {"request": request, "response": response or record["response"], **more}


def _responses(record, _):
    def items(message):
        role, said, calls = message["role"], [], []
        for kind, value in _pieces(message):
            if kind == "text":
                said.append(
                    {"type": f"{'out' if role == 'assistant' else 'in'}put_text", "text": value}
                )
            elif kind == "image":
                said.append({"type": "input_image", "image_url": f"data:image/png;base64,{value}"})
            else:
                fields = zip(("call_id", "name", "arguments"), value, strict=True)
                calls.append({"type": "function_call", **dict(fields)})
        if role == "tool":
            return [
                {"type": "function_call_output", "call_id": message["tool_call_id"], "output": said}
            ]
        return [{"type": "message", "role": role, "content": said}] * bool(said) + calls

    system, messages, tools, sampling, reply = _parts(record)
    request = {"model": record["request"]["model"], "instructions": system, **sampling}
    request["input"] = [item for message in messages for item in items(message)]
    request["tools"] = [{"type": "function", **tool} for tool in tools]
    return _with(record, request, reply and {"object": "response", "output": items(reply)})


def _anthropic(record, _):
    def block(kind, value):
        if kind == "call":
            return {
                "type": "tool_use",
                "id": value[0],
                "name": value[1],
                "input": json.loads(value[2]),
            }
        source = {"type": "base64", "media_type": "image/png", "data": value}
        return (
            {"type": "text", "text": value} if kind == "text" else {"type": kind, "source": source}
        )

    def blocks(message):
        said = [block(*piece) for piece in _pieces(message)]
        result = {
            "type": "tool_result",
            "tool_use_id": message.get("tool_call_id"),
            "content": said,
        }
        return [result] if message["role"] == "tool" else said

    system, messages, tools, sampling, reply = _parts(record)
    request = {"model": CLAUDE, "max_tokens": 1500, "system": system, **sampling, **MARKER}
    request["messages"] = _alternating(messages, blocks)
    request["tools"] = [_declared(tool, input_schema=tool["parameters"]) for tool in tools]
    return _with(record, request, reply and {"type": "message", "content": blocks(reply)})


def _gemini(record, _):
    def part(kind, value):
        if kind == "call":
            return {"functionCall": {"name": value[1], "args": json.loads(value[2])}}
        data = {"mimeType": "image/png", "data": value}
        return {"text": value} if kind == "text" else {"inlineData": data}

    def parts(message):
        said = [part(*piece) for piece in _pieces(message)]
        if message["role"] != "tool":
            return said
        texts = {f"result{n or ''}": each["text"] for n, each in enumerate(said) if "text" in each}
        result = {"name": message["tool_call_id"].partition("-")[0], "response": texts}
        images = [each for each in said if "text" not in each]
        return [{"functionResponse": result | ({"parts": images} if images else {})}]

    system, messages, tools, sampling, reply = _parts(record)
    request = {"contents": _alternating(messages, parts, "parts", "model")}
    request["systemInstruction"] = system and {"parts": [{"text": system}]}
    request |= {"tools": tools and [{"functionDeclarations": tools}], "generationConfig": sampling}
    response = reply and {"candidates": [{"content": {"role": "model", "parts": parts(reply)}}]}
    url = "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent"
    return _with(record, request, response, url=url)


def _interactions(record, _):
    def steps(message):
        said, calls = [], []
        for kind, value in _pieces(message):
            if kind == "call":
                call = {"id": value[0], "name": value[1], "arguments": json.loads(value[2])}
                calls.append({"type": "function_call", **call})
            else:
                image = {"data": value, "mime_type": "image/png"}
                said.append({"type": kind, **({"text": value} if kind == "text" else image)})
        if message["role"] == "tool":
            result = message["content"] if isinstance(message["content"], str) else said
            return [
                {"type": "function_result", "call_id": message["tool_call_id"], "result": result}
            ]
        kind = "user_input" if message["role"] == "user" else "model_output"
        return [{"type": kind, "content": said}] * bool(said) + calls

    system, messages, tools, sampling, reply = _parts(record)
    request = {"model": "gemini-2.5-flash", "system_instruction": system}
    request |= {"input": [step for message in messages for step in steps(message)]}
    request |= {"tools": [{"type": "function", **t} for t in tools], "generation_config": sampling}
    response = reply and {"status": "completed", "steps": steps(reply)}
    url = "https://generativelanguage.googleapis.com/v1beta/interactions"
    return _with(record, request, response, url=url)


def _bedrock(record, _):
    def block(kind, value):
        if kind == "call":
            return {
                "toolUse": {"toolUseId": value[0], "name": value[1], "input": json.loads(value[2])}
            }
        image = {"format": "png", "source": {"bytes": value}}
        return {"text": value} if kind == "text" else {"image": image}

    def blocks(message):
        said = [block(*piece) for piece in _pieces(message)]
        result = {"toolUseId": message.get("tool_call_id"), "content": said}
        return [{"toolResult": result}] if message["role"] == "tool" else said

    system, messages, tools, sampling, reply = _parts(record)
    request = {"modelId": f"anthropic.{CLAUDE}-20250929-v1:0", "inferenceConfig": sampling}
    request |= {"system": system and [{"text": system}], "messages": _alternating(messages, blocks)}
    specs = [{"toolSpec": _declared(t, inputSchema={"json": t["parameters"]})} for t in tools]
    request["toolConfig"] = {"tools": specs} if specs else None
    response = reply and {"output": {"message": {"role": "assistant", "content": blocks(reply)}}}
    return _with(record, request, response)


def _langfuse(record, number):
    *_, sampling, reply = _parts(record)
    request = record["request"]
    failure = {} if reply else {"level": "ERROR", "statusMessage": json.dumps(record["response"])}
    return {
        "id": f"generation-{number}",
        "traceId": f"trace-{number}",
        "type": "GENERATION",
        "startTime": record["timestamp"],
        "model": request["model"],
        "modelParameters": sampling | {"tools": request.get("tools")},
        "input": request["messages"],
        "output": reply,
        **failure,
    }


_WRITERS = {
    "chat": lambda record, _: record,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "interactions": _interactions,
    "bedrock": _bedrock,
    "langfuse": _langfuse,
}
