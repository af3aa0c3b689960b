# Where the catalog's facts come from, by the names that `source` gives in the other tables.
anthropic: platform.claude.com/docs/en/build-with-claude (prompt-caching, context-windows, effort)
anthropic-chat: platform.claude.com/docs/en/cli-sdks-libraries/libraries/openai-sdk
anthropic-tools: platform.claude.com/docs/en/agents-and-tools/tool-use/tool-search-tool
aws: docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html
dashscope: alibabacloud.com/help/en/model-studio/context-cache
deepseek: api-docs.deepseek.com/guides/kv_cache
gemini: ai.google.dev/gemini-api/docs/caching
gemini-models: ai.google.dev/gemini-api/docs/models
genai-prices: genai-prices 0.4.0
groq: console.groq.com/docs/prompt-caching
litellm: the model map of LiteLLM 1.114.2
minimax: platform.minimax.io/docs/api-reference/text-prompt-caching
mistral: docs.mistral.ai/studio-api/conversations/advanced/prompt-caching
model-lists: the model lists of several open-source clients
moonshot: platform.kimi.ai/docs/guide/context-caching
nova-tools: github.com/zeroclaw-labs/zeroclaw/pull/8943
ollama: github.com/ollama/ollama (docs/context-length.mdx, docs/faq.mdx, server/prompt.go)
openai: developers.openai.com/api/docs/guides (prompt-caching, background)
openrouter: openrouter.ai/docs/guides/best-practices/prompt-caching
recordings: usage recorded in public test suites
reports: users' public bug reports
vertex: Vertex AI's documentation (context-cache-overview, claude/prompt-caching)
vllm: the source of vLLM 0.35.0
weights: the model's card on Hugging Face
xai: docs.x.ai/developers/advanced-api-usage/prompt-caching
zai: docs.z.ai/guides/capabilities/cache
