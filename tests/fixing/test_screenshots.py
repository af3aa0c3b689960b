"""A computer tool's result stays an image."""

import json
import struct
from base64 import b64encode

from ctxaudit.apis.media import BLANK_IMAGE


def step(number):
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", 1024, 768 - number)
    url = f"data:image/png;base64,{b64encode(header + bytes(20)).decode()}"
    shot = {"type": "computer_screenshot", "image_url": url}
    return [
        {
            "type": "computer_call",
            "call_id": f"c{number}",
            "action": {"type": "click", "x": number},
        },
        {"type": "computer_call_output", "call_id": f"c{number}", "output": shot},
    ]


def test_an_old_screenshot_becomes_a_blank_one(cli, log, tmp_path):
    history, records = [{"role": "user", "content": "Book a table."}], []
    for number in range(40):
        history = [*history, *step(number)]
        records.append({"model": "gpt-4o", "input": history, "max_output_tokens": 500})
    cli("fix", log(records), "--unsafe", "--select", "stale-tool-results", "-o", "fixed.jsonl")
    last = json.loads((tmp_path / "fixed.jsonl").read_text().splitlines()[-1])
    outputs = [item["output"] for item in last.get("request", last)["input"] if "output" in item]
    assert outputs[0] == {"type": "computer_screenshot", "image_url": BLANK_IMAGE}
    assert outputs[-1] == step(39)[1]["output"]
    assert {output["type"] for output in outputs} == {"computer_screenshot"}
