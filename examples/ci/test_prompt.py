"""Guards a prompt with no network and no key: run `pytest` in this folder."""

from bot import QUESTIONS, build_request

import ctxaudit


def test_the_prompt_is_sound_and_cheap():
    requests = [build_request(question) for question in QUESTIONS]
    scan = ctxaudit.scan(requests, fail_on="warning", max_cost_per_call=0.002)
    assert scan.passed, str(scan)
