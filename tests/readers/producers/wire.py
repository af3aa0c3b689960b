"""Small requests and replies."""

QUESTION = {"role": "user", "content": "When is high tide?"}
CHAT = {"model": "gpt-4o", "messages": [QUESTION]}
CLAUDE = {"model": "claude-sonnet-4-5", "max_tokens": 50, "messages": [QUESTION]}
REAL_ID = "chatcmpl-Bq7Zk2LxW9mTn4Rv"


def completion(reply_id=REAL_ID, prompt=100, output=5):
    message = {"role": "assistant", "content": "At noon."}
    return {
        "id": reply_id,
        "model": "gpt-4o",
        "choices": [{"message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": output},
    }


def message(content="At noon.", reply_id="msg_01Hq7Zk2LxW9mTn4Rv", output=5):
    usage = {"input_tokens": 30, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 30}
    return {
        "id": reply_id,
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "text", "text": content}] if isinstance(content, str) else content,
        "stop_reason": "end_turn",
        "usage": usage | {"output_tokens": output},
    }


def texts(chain):
    return [block.text for block in chain]
