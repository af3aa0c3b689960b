"""Small requests, and the way to count them."""

WEATHER = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "The city's name"},
        "unit": {"type": "string", "enum": ["C", "F"]},
    },
    "required": ["city"],
}
FUNCTION = {"name": "get_weather", "description": "Look up the weather.", "parameters": WEATHER}
CHAT_TOOL = {"type": "function", "function": FUNCTION}
CLAUDE_TOOL = {
    "name": "get_weather",
    "description": "Look up the weather.",
    "input_schema": WEATHER,
}


def say(role, content):
    return {"role": role, "content": content}


QUESTION = say("user", "Is it raining in Oslo?")


def chat(*messages, model="gpt-4o", **fields):
    return {"model": model, "messages": list(messages or [QUESTION]), **fields}


def claude(*messages, model="claude-sonnet-4-5", **fields):
    body = chat(*messages, model=model, max_tokens=100, **fields)
    return {"url": "https://api.anthropic.com/v1/messages", "request": body}
