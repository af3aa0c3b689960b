"""A small application to put a gate on. Running it makes six billed calls to OpenAI."""

from pathlib import Path

PROMPT = (Path(__file__).parents[1] / "demo/source/support-prompt.md").read_text(encoding="utf-8")
QUESTIONS = [
    "How much does the Wren weigh?",
    "Which sizes does the Heron Step come in?",
    "How much can the rack of the Ox carry?",
    "Can I still buy a battery for my Swift?",
    "Where do I find out which model I have?",
    "When is your orders team in?",
]


def build_request(question):
    return {
        "model": "gpt-5.4",
        "max_completion_tokens": 1000,
        "messages": [
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": question},
        ],
    }


if __name__ == "__main__":
    from openai import OpenAI

    client = OpenAI()
    for question in QUESTIONS:
        reply = client.chat.completions.create(**build_request(question))
        print(reply.choices[0].message.content)
