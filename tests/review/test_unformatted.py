"""A missing `f`, and what only looks like one."""

import pytest

PYTHON = """from openai import OpenAI

def answer(ticket, name):
    text = %s
    messages = [{"role": "system", "content": "You sort tickets."}, {"role": "user", "content": text}]
    return OpenAI().chat.completions.create(model="gpt-4o", messages=messages, max_tokens=9)
"""
TYPESCRIPT = """import OpenAI from "openai";

export async function answer(ticket: string) {
  const text = %s;
  const messages = [{ role: "system", content: "You sort tickets." }, { role: "user", content: text }];
  return new OpenAI().chat.completions.create({ model: "gpt-4o", messages, max_tokens: 9 });
}
"""


@pytest.mark.parametrize(
    ("file", "text", "fires"),
    [
        ("a.py", '"Sort this: {ticket}"', True),
        ("a.py", 'f"From {name}. " "Sort this: {ticket.body}"', True),
        ("a.ts", '"Sort this: ${ticket}"', True),
        ("a.ts", "`Sort this: ${ticket}`", False),
        ("a.py", '"Sort this: {ticket}".format(ticket=ticket)', False),
        ("a.py", '"Sort this: {ticket}".replace("{ticket}", ticket)', False),
        ("a.py", '"Greet {customer} and sort this: " + ticket', False),
        ("a.py", '"Reply in this format: Dear {name}. " + ticket', False),
    ],
)
def test_a_variable_in_braces_that_is_never_put_in(review, file, text, fires):
    source = (PYTHON if file == "a.py" else TYPESCRIPT) % text
    report = review({file: source}, "--select", "unfilled-placeholder")
    assert len(report["budgets"]) == 1
    found = [(each["severity"], each["locations"][0]["line"]) for each in report["findings"]]
    assert found == [("warning", 4)] * fires
