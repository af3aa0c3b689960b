"""Seeded logs of coding agents, with the usage that their providers would bill."""

from tests.traffic import CLAUDE, message, moment

DAY = 86_400


def claude_code(writer, project="shop", start=0, steps=12, **options):
    """One session. Before every fourth step comes a `pause`; `head` is its unseen start."""
    pause, result = options.get("pause", 15), options.get("result", 150)
    lifetime = "1h" if options.get("long") else "5m"
    about = {"sessionId": writer.id(), "cwd": f"/home/ada/{project}", "isSidechain": False}
    about["version"] = options.get("version", "2.1.250")
    about |= {"isSidechain": True, "agentId": "a1"} if options.get("subagent") else {}
    lines, seconds, cached, size = [], start, 0, options.get("head", 16_000)

    def add(said):
        ids = {"uuid": writer.id(), "parentUuid": lines[-1]["uuid"] if lines else None}
        lines.append(about | ids | {"type": said["role"], "timestamp": moment(seconds)})
        lines[-1]["message"] = said

    add(message("user", writer.prose(20)))
    for step in range(steps):
        is_cold = step % 4 == 0 and pause > (3600 if lifetime == "1h" else 300)
        read = 0 if is_cold else cached
        usage = {"input_tokens": 3, "output_tokens": 40, "cache_read_input_tokens": read}
        usage["cache_creation_input_tokens"] = size - read
        usage["cache_creation"] = {f"ephemeral_{lifetime}_input_tokens": size - read}
        use = {"type": "tool_use", "id": f"toolu_{writer.id()}", "name": "Read"}
        reply = {"id": f"msg_{writer.id()}", "model": options.get("model", CLAUDE), "usage": usage}
        add(message("assistant", [use | {"input": {"step": step}}]) | reply)
        seconds += pause if step % 4 == 3 else 15
        output = {"type": "tool_result", "tool_use_id": use["id"], "content": writer.prose(result)}
        add(message("user", [output]))
        cached, size = size, size + round(1.15 * result) + 80
    return lines


def codex(*events):
    """A rollout. An event is an item, a number of input tokens to bill, or a whole line."""
    policy = {"mode": "tokens", "limit": 1000}
    lines = [
        {"type": "session_meta", "payload": {"id": "s1", "base_instructions": "You are Codex."}},
        {"type": "turn_context", "payload": {"model": "gpt-5.4", "truncation_policy": policy}},
    ]
    for number, event in enumerate(events):
        if isinstance(event, int):
            usage = {"input_tokens": event, "cached_input_tokens": 0, "output_tokens": 20}
            info = {"last_token_usage": usage, "model_context_window": 10_000}
            info["total_token_usage"] = usage | {"input_tokens": event + number}
            lines.append({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
        else:
            lines.append(
                event if "payload" in event else {"type": "response_item", "payload": event}
            )
    return [line | {"timestamp": moment(number)} for number, line in enumerate(lines)]
