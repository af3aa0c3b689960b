import pytest

from tests.review.trees import POLICY, marked, warnings

HEAD = """\
import fs from "node:fs";
import path from "node:path";
import OpenAI from "openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, streamText } from "ai";
import { openai } from "@ai-sdk/openai";
import { RULES, header } from "./texts/index.js";
const POLICY = fs.readFileSync(path.join(__dirname, "policy.txt"), "utf8");
const client = new OpenAI();
"""
SHARED = {
    "policy.txt": POLICY,
    "texts/index.ts": 'export * from "./rules";',
    "texts/rules.ts": f"export const RULES = `{POLICY}`;\nexport const header = () => 'Hi';",
}
CASES = {
    "a template literal": """
export async function answer(question: string): Promise<string> {
  const system = `You help.
It is ${new Date().toISOString()}. <-
${RULES}`;
  const reply = await client.chat.completions.create({
    model: "gpt-4o",
    messages: [{ role: "system", content: system }, { role: "user", content: question }],
  });
}""",
    "a route": """
app.post("/chat", async (req, res) => {
  const { userId, messages } = req.body;
  const system = ["You help.", `User ${userId}`, POLICY].filter(Boolean).join("\\n"); // <-
  return streamText({ model: openai("gpt-4o"), system, messages });
});""",
    "a class": """
export class Bot {
  private readonly api = new Anthropic();
  constructor(private rules = POLICY) {}
  private build() { return "Trace " + crypto.randomUUID() + "\\n" + this.rules; } // <-
  async ask(content: string) {
    const options = { model: "claude-sonnet-4-5", max_tokens: 500 } as const;
    return this.api.messages.create({ ...options, system: this.build(), messages: [{ role: "user", content }] });
  }
}""",
    "google": """
export const ask = async ({ contents }: Props) => ai.models.generateContent({
  model: "gemini-2.5-flash", contents,
  config: { systemInstruction: dedent`${Date.now()} ${POLICY}` }, // <-
});""",
    "made once": """
const system = `${new Date()} ${POLICY}`;
export const ask = (prompt) => generateText({ model: openai("gpt-4o"), system, prompt });""",
    "a date": """
export function ask(prompt) {
  const today = new Date().toISOString().split("T")[0], day = new Date().toISOString().slice(0, 10);
  return generateText({ model: openai("gpt-4o"), system: `${today} ${day} ${POLICY}`, prompt });
}""",
    "at the end": """
export const ask = (prompt) =>
  generateText({ model: openai("gpt-4o"), system: `${POLICY}\\n${new Date()}`, prompt });""",
}


@pytest.mark.parametrize("code", CASES.values(), ids=CASES)
def test_a_value_that_changes_is_followed_to_its_line(review, code):
    files = SHARED | {"bot.ts": HEAD + code}
    report = review(files)
    assert warnings(report) == marked("dynamic-prefix", files)
    assert report["budgets"][0]["fixed_tokens"] > 1500


def test_common_js(review):
    files = {
        "texts.js": f"module.exports = {{ build: (t) => `At ${{t}}. <-\n{POLICY}` }};",
        "bot.js": 'const { build } = require("./texts"); const OpenAI = require("openai");\n'
        "exports.ask = function (input) {\n"
        '  return new OpenAI().responses.create({ model: "gpt-4o", instructions: build(Date.now()), input });\n};',
    }
    assert warnings(review(files)) == marked("dynamic-prefix", files)


@pytest.mark.parametrize(
    ("before", "sent"),
    [
        ("", "log }); // <-"),
        ("", "log.slice(-9) });"),
        ("if (log.length > 9) log.shift();", "log });"),
    ],
)
def test_a_history_for_each_session(review, before, sent):
    code = f"""
const logs = new Map<string, Message[]>();
export async function say(key: string, content: string) {{
  const log = logs.get(key) ?? [];
  log.push({{ role: "user", content }}); {before}
  await client.chat.completions.create({{ model: "gpt-4o", messages: {sent}
  logs.set(key, log);
}}"""
    files = {"chat.ts": HEAD + code}
    assert warnings(review(files)) == marked("unbounded-history", files)


@pytest.mark.parametrize(
    "code",
    [
        "export const approxTokens = (s: string) => Math.round(s.length / 4); // <-",
        "function fits(s, limit) {\n  const tokens = s.length >> 2; // <-\n}",
        "const bytes = (accessToken: string) => (accessToken.length / 4) * 3;",
        "export const Grid = ({ items, token }) => <Rows count={items.length / 4} />;",
    ],
)
def test_a_length_over_four(review, code):
    assert warnings(review({"a.tsx": code})) == marked("char-count-estimate", {"a.tsx": code})
