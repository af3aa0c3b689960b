import assert from "node:assert";
import { anthropic } from "@ai-sdk/anthropic";

const model = anthropic("claude-sonnet-4-5");
const call = { prompt: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] };

assert.equal((await model.doGenerate(call)).content[0].text, "Hello there.");

let said = "";
for await (const part of (await model.doStream(call)).stream) said += part.delta ?? "";
assert.equal(said, "Hello there.");
