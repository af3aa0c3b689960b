"""OpenAI's published vocabularies, which work offline."""

import toktok


def count(text: str, encoding: str = "o200k_base") -> int:
    return int(toktok.batch_count([text.encode(errors="replace").decode()], encoding, 1)[0])
