"""One exchange, with the usage or the error that a server gave, in every API and in a trace."""

import json

from ctxaudit.tokens.encodings import encoder
from tests.traffic import message, moment

SHAPES = ["chat", "responses", "anthropic", "gemini", "bedrock", "interactions", "trace"]
MODELS = dict.fromkeys(SHAPES, "gpt-4.1") | {
    "anthropic": "claude-sonnet-4-6",
    "bedrock": "us.anthropic.claude-sonnet-4-6",
    "gemini": "gemini-2.5-flash",
    "interactions": "gemini-2.5-flash",
}


def size(*texts):
    return sum(encoder("o200k_base")(text) + 4 for text in texts)


def served(shape, seconds, system, said, billed=None, read=0, *, error=None, host="", **more):
    """`said` alternates between the user and the model, and ends with the reply."""
    *asked, reply = said
    turns = [message("assistant" if n % 2 else "user", text) for n, text in enumerate(asked)]
    model, out = more.pop("model", MODELS[shape]), size(reply)
    billed = billed or size(system, *asked)
    if shape == "trace":
        return _span(seconds, model, [message("system", system), *turns], reply, billed, read) | (
            {"error": error[1], "outputs": None} if error else {}
        )
    path, request, response = _BODIES[shape](model, system, turns, reply, billed, read, out)
    record = {"timestamp": moment(seconds), "request": request, "response": response | more}
    record["url"] = f"https://{host or 'gateway.example.com'}{path}"
    if error:
        record |= {"status": error[0], "response": {"error": {"message": error[1]}}}
    return record


def _chat(model, system, turns, reply, billed, read, out):
    usage = {"prompt_tokens": billed, "completion_tokens": out}
    usage["prompt_tokens_details"] = {"cached_tokens": read}
    choice = {"message": message("assistant", reply), "finish_reason": "stop"}
    request = {"model": model, "messages": [message("system", system), *turns]}
    return "/v1/chat/completions", request, {"choices": [choice], "usage": usage}


def _responses(model, system, turns, reply, billed, read, out):
    usage = {"input_tokens": billed, "output_tokens": out}
    usage["input_tokens_details"] = {"cached_tokens": read}
    output = [message("assistant", [{"type": "output_text", "text": reply}])]
    request = {"model": model, "instructions": system, "input": turns}
    return "/v1/responses", request, {"status": "completed", "output": output, "usage": usage}


def _anthropic(model, system, turns, reply, billed, read, out):
    usage = {"input_tokens": 3, "output_tokens": out, "cache_read_input_tokens": read}
    usage["cache_creation_input_tokens"] = billed - read - 3
    request = {"model": model, "max_tokens": 1000, "system": system, "messages": turns}
    request["cache_control"] = {"type": "ephemeral"}
    content = [{"type": "text", "text": reply}]
    return "/v1/messages", request, {"content": content, "stop_reason": "end_turn", "usage": usage}


def _gemini(model, system, turns, reply, billed, read, out):
    roles = {"user": "user", "assistant": "model"}
    contents = [{"role": roles[t["role"]], "parts": [{"text": t["content"]}]} for t in turns]
    usage = {"promptTokenCount": billed, "candidatesTokenCount": out}
    usage["cachedContentTokenCount"] = read
    request = {"systemInstruction": {"parts": [{"text": system}]}, "contents": contents}
    response = {"candidates": [{"content": {"parts": [{"text": reply}]}}], "usageMetadata": usage}
    return f"/v1beta/models/{model}:generateContent", request, response


def _bedrock(model, system, turns, reply, billed, read, out):
    messages = [message(turn["role"], [{"text": turn["content"]}]) for turn in turns]
    messages[-1]["content"].append({"cachePoint": {"type": "default"}})
    usage = {"inputTokens": 3, "outputTokens": out, "cacheReadInputTokens": read}
    usage["cacheWriteInputTokens"] = billed - read - 3
    response = {"output": {"message": message("assistant", [{"text": reply}])}, "usage": usage}
    return (
        f"/model/{model}/converse",
        {"system": [{"text": system}], "messages": messages},
        response,
    )


def _interactions(model, system, turns, reply, billed, read, out):
    def step(role, text):
        kind = "user_input" if role == "user" else "model_output"
        return {"type": kind, "content": [{"type": "text", "text": text}]}

    usage = {"total_input_tokens": billed, "total_output_tokens": out, "total_cached_tokens": read}
    steps = [step(*turn.values()) for turn in turns]
    request = {"model": model, "system_instruction": system, "input": steps}
    response = {"status": "completed", "steps": [step("assistant", reply)], "usage": usage}
    return "/v1beta/interactions", request, response


def _span(seconds, model, messages, reply, billed, read):
    """A LangSmith run."""

    def constructed(kind, **kwargs):
        path = ["langchain_core", "messages", f"{kind}Message"]
        return {"lc": 1, "type": "constructor", "id": path, "kwargs": kwargs}

    kinds = {"system": "System", "user": "Human", "assistant": "AI"}
    usage = {"input_tokens": billed, "output_tokens": size(reply)}
    usage["input_token_details"] = {"cache_read": read}
    prompt = [constructed(kinds[each["role"]], content=each["content"]) for each in messages]
    answer = {"text": reply, "message": constructed("AI", content=reply, usage_metadata=usage)}
    return {
        "id": f"run-{seconds}",
        "trace_id": f"trace-{seconds}",
        "run_type": "llm",
        "start_time": moment(seconds),
        "inputs": {"messages": [prompt]},
        "outputs": {"generations": [[answer]]},
        "extra": {"metadata": {"ls_model_name": model}},
    }


_BODIES = dict(
    zip(SHAPES, [_chat, _responses, _anthropic, _gemini, _bedrock, _interactions], strict=False)
)


def conversation(writer, turns, question=300):
    """What has been said by the end of each turn."""
    said = []
    for _ in range(turns):
        said = [*said, writer.prose(question), writer.prose(40)]
        yield said


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
