# What is known of each model, by its undated name. A fact that is left out is unknown.
# The keys are those of `models` in the configuration (docs/models.md), and these:
#   aliases    other names of the same model; spelling, prefixes and full dates need none
#   priced_as  its name in genai-prices, where that differs
#   reasons    false for a model that is known never to bill reasoning
#   open       anyone can serve it, so its price and its cache are the host's
#   regional   what a regional endpoint charges, as a multiple of the list price
#   source     entries of sources.yaml; a cache names its own in caches.yaml
#   long_write, tiers, prices_until, weekday_peaks_since  what genai-prices lacks: see prices.py
# What a host changes is in hosts.yaml.

models:
  # Anthropic
  claude-2: &claude-2 {vendor: anthropic, source: [litellm], tokenizer: claude, window: 100000, aliases: [claude-2.0, claude-v2]}
  claude-2-1: {<<: *claude-2, window: 200000, priced_as: claude-2, aliases: [claude-v2:1]}
  claude-3-sonnet: &claude-3
    vendor: anthropic
    tokenizer: claude
    window: 200000
    max_output: 4096
    keeps_thinking: false
    refuses_large_limit: true
    source: &anthropic [anthropic, anthropic-tools, litellm]
  claude-3-haiku: {<<: *claude-3, cache: {family: claude, minimum: 2048}}
  claude-3-5-haiku: {<<: *claude-3, max_output: 8192, cache: {family: claude, minimum: 2048}}
  claude-3-opus: &claude-3-opus {<<: *claude-3, cache: {family: claude}, cheaper: claude-haiku-4-5}
  claude-3-5-sonnet: {<<: *claude-3-opus, max_output: 8192, aliases: [claude-3-5-sonnet-v2]}
  claude-3-7-sonnet: {<<: *claude-3-opus, max_output: 128000}
  claude-sonnet-4: {<<: *claude-3-opus, max_output: 64000, priced_as: claude-sonnet-4-0, aliases: [claude-sonnet-4-0]}
  claude-opus-4: {<<: *claude-3-opus, max_output: 32000, priced_as: claude-opus-4-0, aliases: [claude-opus-4-0]}
  claude-opus-4-1: {<<: *claude-3-opus, max_output: 32000}
  claude-haiku-4-5: &claude-4-5
    <<: *claude-3
    max_output: 64000
    clamps_output: true
    defers_tools: true
    regional: 1.1
    cache: {family: claude, minimum: 4096}
  claude-sonnet-4-5:
    <<: *claude-4-5
    cache: {family: claude}
    price_step: 200000
    cheaper: claude-haiku-4-5
  claude-opus-4-5: &claude-opus-4-5 {<<: *claude-4-5, keeps_thinking: true, cheaper: claude-haiku-4-5}
  claude-opus-4-6: &claude-4-6 {<<: *claude-opus-4-5, window: 1000000, max_output: 128000}
  claude-sonnet-4-6: {<<: *claude-4-6, cache: {family: claude}}
  claude-opus-4-7: &claude-4-7 {<<: *claude-4-6, tokenizer: claude-4.7, cache: {family: claude, minimum: 2048}}
  claude-mythos-preview: *claude-4-7
  claude-opus-4-8: {<<: *claude-4-7, cache: {family: claude}}
  claude-sonnet-5: {<<: *claude-4-7, cache: {family: claude}}
  claude-opus-5: &claude-5 {<<: *claude-4-7, cache: {family: claude, minimum: 512}}
  claude-fable-5: *claude-5
  claude-mythos-5: {<<: *claude-5, priced_as: claude-fable-5}
  claude-mythos-5-1: {<<: *claude-5, priced_as: claude-fable-5-1}
  claude-fable-5-1: &claude-5-1 {<<: *claude-5, binds_thinking: true, cheaper: claude-haiku-5-5}
  claude-fable-5-2: *claude-5-1
  claude-mythos-5-2: *claude-5-1
  claude-opus-5-5: {<<: *claude-5-1, cache: &medium-effort {family: claude, minimum: 512, default_effort: medium}}
  claude-sonnet-5-5: *claude-5-1
  claude-haiku-5-5: {<<: *claude-5-1, cache: *medium-effort, price_step: 100000, cheaper: null}
  # Only their names are published. The lowest minimum calls no prompt too short by mistake.
  claude-opus-5-6: &claude-5-6 {vendor: anthropic, source: *anthropic, tokenizer: claude-4.7, clamps_output: true, cache: {family: claude, minimum: 512}}
  claude-sonnet-5-6: *claude-5-6

  # OpenAI
  gpt-3.5-turbo: {vendor: openai, source: &maps [litellm, genai-prices], refuses_large_limit: true, reasons: false, tokenizer: cl100k_base, window: 16385, max_output: 4096, aliases: [gpt-35-turbo, gpt-3.5-turbo-0125, gpt-35-turbo-0125]}
  gpt-3.5-turbo-0613: {like: gpt-3.5-turbo, window: 4097, priced_as: gpt-3.5-turbo-0613}
  gpt-3.5-turbo-1106: {like: gpt-3.5-turbo, priced_as: gpt-3.5-turbo-1106, aliases: [gpt-35-turbo-1106]}
  gpt-3.5-turbo-16k: {like: gpt-3.5-turbo, max_output: null, priced_as: gpt-3.5-turbo-16k, aliases: [gpt-35-turbo-16k, gpt-3.5-turbo-16k-0613]}
  gpt-4: {vendor: openai, source: *maps, reasons: false, tokenizer: cl100k_base, window: 8192, cheaper: gpt-4o-mini, aliases: [gpt-4-0314, gpt-4-0613]}
  gpt-4-32k: {like: gpt-4, window: 32768, max_output: null, priced_as: gpt-4-32k, aliases: [gpt-4-32k-0314, gpt-4-32k-0613]}
  gpt-4-turbo:
    vendor: openai
    source: [openai, litellm, genai-prices]
    refuses_large_limit: true
    reasons: false
    tokenizer: cl100k_base
    window: 128000
    max_output: 4096
    cheaper: gpt-4o-mini
    aliases: [gpt-4-turbo-preview, gpt-4-0125-preview, gpt-4-1106-preview, gpt-4-vision-preview, gpt-4-1106-vision-preview]
  gpt-4o-mini: &gpt-4o
    vendor: openai
    source: [openai, litellm, genai-prices]
    refuses_large_limit: true
    reasons: false
    tokenizer: o200k_base
    window: 128000
    max_output: 16384
    keeps_thinking: false
    cache: {family: gpt}
  gpt-4o: {<<: *gpt-4o, cheaper: gpt-4o-mini}
  gpt-4o-2024-05-13: {like: gpt-4o, max_output: 4096, cache: null, priced_as: gpt-4o-2024-05-13}
  chatgpt-4o-latest: {like: gpt-4o, source: [model-lists], cache: null, priced_as: chatgpt-4o-latest}
  gpt-4o-search-preview: {<<: *gpt-4o, cache: null}
  gpt-4o-mini-search-preview: {<<: *gpt-4o, cache: null}
  gpt-4o-audio-preview: {<<: *gpt-4o, cache: null}
  gpt-4o-mini-audio-preview: {<<: *gpt-4o, cache: null}
  gpt-audio: {<<: *gpt-4o, cache: null}
  gpt-audio-mini: {<<: *gpt-4o, cache: null}
  gpt-4.5-preview: {<<: *gpt-4o, source: [model-lists]}
  computer-use-preview: {<<: *gpt-4o, reasons: true, window: null, max_output: 1024, cache: null, priced_as: computer-use}
  gpt-4.1-nano: &gpt-4-1 {<<: *gpt-4o, window: 1047576, max_output: 32768}
  gpt-4.1-mini: *gpt-4-1
  gpt-4.1: {<<: *gpt-4-1, cache: &retained {family: gpt, lifetime: 1800}, cheaper: gpt-4.1-mini}
  o1-mini: {<<: *gpt-4o, reasons: true, max_output: 65536}
  o1-preview: {<<: *gpt-4o, reasons: true, max_output: null}
  o1: &o1 {<<: *gpt-4o, reasons: true, window: 200000, max_output: 100000, cheaper: gpt-4.1-mini}
  o1-pro: {<<: *o1, cache: null}
  o3: *o1
  o3-mini: *o1
  o3-pro: {<<: *o1, cache: null}
  o3-deep-research: *o1
  o4-mini: *o1
  o4-mini-deep-research: *o1
  codex-mini: *o1
  gpt-5-nano: &gpt-5-small {<<: *gpt-4o, reasons: true, window: 400000, max_input: 272000, max_output: 128000}
  gpt-5-mini: *gpt-5-small
  gpt-5: &gpt-5 {<<: *gpt-5-small, cache: *retained, cheaper: gpt-5-mini}
  gpt-5-codex: *gpt-5
  gpt-5-pro: {<<: *gpt-5, max_input: null, max_output: 272000, cache: null}
  gpt-5-chat: &gpt-5-chat {<<: *gpt-4o, reasons: true, cheaper: gpt-5-mini}
  gpt-5.1: *gpt-5
  gpt-5.1-codex: *gpt-5
  gpt-5.1-codex-max: *gpt-5
  gpt-5.1-codex-mini: {<<: *gpt-5, cheaper: null}
  gpt-5.1-chat: {<<: *gpt-5-chat, cache: *retained}
  gpt-5.2: *gpt-5
  gpt-5.2-codex: *gpt-5
  gpt-5.2-pro: {<<: *gpt-5, cache: null}
  gpt-5.2-chat: *gpt-5-chat
  gpt-5.3-codex: *gpt-5
  gpt-5.3-chat: *gpt-5-chat
  gpt-5.4-nano: {<<: *gpt-5-small, regional: 1.1}
  gpt-5.4-mini: {<<: *gpt-5-small, regional: 1.1, defers_tools: true}
  gpt-5.4: &gpt-5-4
    <<: *gpt-5
    window: 1050000
    max_input: null
    price_step: 272000
    defers_tools: true
    regional: 1.1
    cheaper: gpt-5.4-mini
  gpt-5.4-pro: {<<: *gpt-5-4, cache: null}
  gpt-5.5: {<<: *gpt-5-4, cache: {<<: *retained, step: 2048}}
  gpt-5.5-pro: {<<: *gpt-5-4, cache: null}
  gpt-5.6-terra: &gpt-5-6
    <<: *gpt-5-4
    max_input: 922000
    keeps_thinking: true
    cache: {family: gpt-markers}
    long_write: 2.5  # times the input price; genai-prices has none for the 12-hour lifetime
    cheaper: gpt-5.6-luna
  gpt-5.6-sol: {<<: *gpt-5-6, aliases: [gpt-5.6]}
  gpt-5.6-luna: {<<: *gpt-5-6, cheaper: null}
  gpt-6-astra: &gpt-6 {<<: *gpt-5-6, tokenizer: null, cheaper: gpt-6-luna}
  gpt-6-sol: *gpt-6
  gpt-6-luna: {<<: *gpt-6, cheaper: null, tiers: &background {background-2h: 0.7, background-8h: 0.6}}
  gpt-6.1-sol: *gpt-6
  gpt-6.1-terra: {<<: *gpt-6, tiers: *background}
  gpt-6.2-astra: &gpt-6-2 {<<: *gpt-6, caches_instructions: false, tiers: *background}
  gpt-6.2-sol: *gpt-6-2
  gpt-6.3-astra: {<<: *gpt-6, max_output: null, caches_instructions: false}
  gpt-oss-120b: &gpt-oss {vendor: openai, source: *maps, open: true, tokenizer: o200k_harmony, window: 131072, keeps_thinking: false}
  gpt-oss-20b: *gpt-oss
  gpt-oss-safeguard-20b: *gpt-oss

  # Google
  gemini-1.5-flash: &gemini-1-5
    vendor: google
    source: [model-lists, genai-prices]
    tokenizer: gemini
    window: 1048576
    clamps_output: true
    price_step: 128000
  gemini-1.5-pro: {<<: *gemini-1-5, window: 2097152}
  gemini-2.0-flash-lite: &gemini-2 {<<: *gemini-1-5, source: [gemini-models, litellm, genai-prices], max_output: 8192, price_step: null}
  gemini-2.0-flash: {<<: *gemini-2, aliases: [gemini-2.0-flash-exp]}
  gemini-2.5-flash-lite: &gemini-2-5 {<<: *gemini-2, max_output: 65536, cache: {family: gemini}}
  gemini-2.5-flash-lite-preview: {like: gemini-2.5-flash-lite, aliases: [gemini-2.5-flash-lite-preview-09-2025, gemini-2.5-flash-lite-preview-06-17]}
  gemini-2.5-flash:
    <<: *gemini-2-5
    cheaper: gemini-2.5-flash-lite
    aliases: [gemini-2.5-flash-preview-09-2025]
  gemini-2.5-flash-preview: {like: gemini-2.5-flash, cache: null, priced_as: gemini-2.5-flash-preview, aliases: [gemini-2.5-flash-preview-05-20, gemini-2.5-flash-preview-04-17]}
  gemini-2.5-pro:
    <<: *gemini-2-5
    price_step: 200000
    cheaper: gemini-2.5-flash-lite
    aliases: [gemini-2.5-pro-preview-03-25, gemini-2.5-pro-preview-05-06, gemini-2.5-pro-preview-06-05]
  gemini-3.1-flash-lite: &gemini-3-lite {<<: *gemini-2-5, regional: 1.1, cache: {family: gemini, minimum: 4096}}
  gemini-3.1-flash-lite-preview: {like: gemini-3.1-flash-lite}
  gemini-3.5-flash-lite: {<<: *gemini-3-lite, aliases: [gemini-flash-lite-latest]}
  gemini-3.5-flash: &gemini-3 {<<: *gemini-3-lite, cheaper: gemini-3.5-flash-lite}
  gemini-3.6-flash: *gemini-3
  gemini-3.7-flash: *gemini-3
  gemini-3.8-flash: {<<: *gemini-3, aliases: [gemini-flash-latest]}
  gemini-3-flash-preview: {<<: *gemini-3, regional: 1}
  gemini-3-pro-preview: {<<: *gemini-3, regional: 1, price_step: 200000}
  gemini-3.1-pro-preview: {<<: *gemini-3, regional: 1, price_step: 200000, aliases: [gemini-pro-latest, gemini-3.1-pro-preview-customtools]}
  gemini-4-argon: &gemini-4 {<<: *gemini-3, max_output: 1048576, cache: {family: gemini, minimum: 4096, holdback: 2050}}
  gemini-4-carbon: *gemini-4
  gemini-4-hydrogen: *gemini-4
  gemini-4-neon: *gemini-4
  gemma-3-27b-it: {vendor: google, source: *maps, open: true, tokenizer: gemini, window: 131072}
  gemma-4-26b-a4b-it: {vendor: google, source: *maps, open: true, tokenizer: gemini, window: 262144}
  gemma-4-31b-it: {vendor: google, source: *maps, open: true, tokenizer: gemini, window: 262144, aliases: [gemma-4-31b]}

  # DeepSeek
  deepseek-r1: &deepseek {vendor: deepseek, source: *maps, open: true, tokenizer: deepseek, window: 163840, keeps_thinking: false}
  deepseek-r1-0528: *deepseek
  deepseek-v3: {<<: *deepseek, aliases: [deepseek-v3-0324, deepseek-chat-v3-0324]}
  deepseek-v3.1: {<<: *deepseek, aliases: [deepseek-chat-v3.1]}
  deepseek-v3.2: *deepseek
  deepseek-chat: *deepseek
  deepseek-reasoner: *deepseek
  deepseek-flash: &deepseek-4 {<<: *deepseek, window: 1048576, keeps_thinking: true}
  deepseek-v4-flash: *deepseek-4
  deepseek-v4-pro: {<<: *deepseek-4, aliases: [deepseek-v4-pro-0813]}

  # Meta
  llama-3-8b-instruct: {vendor: meta, source: *maps, open: true, window: 8192, tokenizer: "hf:meta-llama/Meta-Llama-3-8B-Instruct", aliases: [meta-llama-3-8b-instruct, llama3-8b-8192]}
  llama-3-70b-instruct: {vendor: meta, source: *maps, open: true, window: 8192, tokenizer: "hf:meta-llama/Meta-Llama-3-70B-Instruct", aliases: [meta-llama-3-70b-instruct, llama3-70b-8192]}
  llama-3.1-8b-instruct: &llama {vendor: meta, source: *maps, open: true, window: 131072, tokenizer: "hf:meta-llama/Llama-3.1-8B-Instruct", aliases: [llama-3.1-8b, llama-3.1-8b-instant, meta-llama-3.1-8b-instruct, meta-llama-3.1-8b-instruct-turbo]}
  llama-3.1-70b-instruct: {<<: *llama, tokenizer: "hf:meta-llama/Llama-3.1-70B-Instruct", aliases: [llama-3.1-70b, meta-llama-3.1-70b-instruct, meta-llama-3.1-70b-instruct-turbo]}
  llama-3.1-405b-instruct: {<<: *llama, tokenizer: "hf:meta-llama/Llama-3.1-405B-Instruct", aliases: [llama-3.1-405b, meta-llama-3.1-405b-instruct]}
  llama-3.2-1b-instruct: {<<: *llama, tokenizer: "hf:meta-llama/Llama-3.2-1B-Instruct", aliases: [llama-3.2-1b]}
  llama-3.2-3b-instruct: {<<: *llama, tokenizer: "hf:meta-llama/Llama-3.2-3B-Instruct", aliases: [llama-3.2-3b, llama-3.2-3b-instruct-turbo]}
  llama-3.3-70b-instruct: {<<: *llama, tokenizer: "hf:meta-llama/Llama-3.3-70B-Instruct", aliases: [llama-3.3-70b, llama-3.3-70b-versatile, llama-3.3-70b-instruct-turbo]}
  llama-4-scout: {<<: *llama, window: 10485760, tokenizer: "hf:meta-llama/Llama-4-Scout-17B-16E-Instruct", aliases: [llama-4-scout-17b-16e-instruct, llama-4-scout-17b-instruct]}
  llama-4-maverick: {<<: *llama, window: 1048576, tokenizer: "hf:meta-llama/Llama-4-Maverick-17B-128E-Instruct", aliases: [llama-4-maverick-17b-128e-instruct, llama-4-maverick-17b-128e-instruct-fp8, llama-4-maverick-17b-instruct]}

  # Qwen. The windows of 2.5 and 3 are those with YaRN, the most that a server can offer.
  qwen2.5-7b-instruct: &qwen {vendor: qwen, source: [weights, litellm], open: true, window: 131072, keeps_thinking: false, tokenizer: "hf:Qwen/Qwen2.5-7B-Instruct"}
  qwen2.5-14b-instruct: {<<: *qwen, tokenizer: "hf:Qwen/Qwen2.5-14B-Instruct"}
  qwen2.5-32b-instruct: {<<: *qwen, tokenizer: "hf:Qwen/Qwen2.5-32B-Instruct"}
  qwen2.5-72b-instruct: {<<: *qwen, tokenizer: "hf:Qwen/Qwen2.5-72B-Instruct"}
  qwen2.5-coder-32b-instruct: {<<: *qwen, tokenizer: "hf:Qwen/Qwen2.5-Coder-32B-Instruct"}
  qwen2.5-vl-72b-instruct: {<<: *qwen, tokenizer: "hf:Qwen/Qwen2.5-VL-72B-Instruct"}
  qwen3-4b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-4B"}
  qwen3-8b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-8B"}
  qwen3-14b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-14B"}
  qwen3-32b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-32B"}
  qwen3-30b-a3b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-30B-A3B"}
  qwen3-235b-a22b: {<<: *qwen, tokenizer: "hf:Qwen/Qwen3-235B-A22B"}
  qwen3-30b-a3b-instruct-2507: &qwen-long {<<: *qwen, window: 262144, tokenizer: "hf:Qwen/Qwen3-30B-A3B-Instruct-2507"}
  qwen3-235b-a22b-instruct-2507: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3-235B-A22B-Instruct-2507", aliases: [qwen3-235b-a22b-2507]}
  qwen3-coder-30b-a3b-instruct: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3-Coder-30B-A3B-Instruct", aliases: [qwen3-coder-30b-a3b]}
  qwen3-coder-480b-a35b-instruct: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3-Coder-480B-A35B-Instruct", aliases: [qwen3-coder-480b-a35b, qwen3-coder-480b]}
  qwen3-next-80b-a3b-instruct: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3-Next-80B-A3B-Instruct"}
  qwen3.5-35b-a3b: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3.5-35B-A3B"}
  qwen3.5-122b-a10b: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3.5-122B-A10B"}
  qwen3.5-397b-a17b: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3.5-397B-A17B"}
  qwen3.6-35b-a3b: {<<: *qwen-long, tokenizer: "hf:Qwen/Qwen3.6-35B-A3B"}
  qwen3-max: {vendor: qwen, source: [litellm], window: 262144, max_input: 258048, max_output: 65536}
  qwen3-coder-plus: {vendor: qwen, source: [litellm], window: 1000000, max_input: 997952, max_output: 65536}
  qwen3-coder-flash: {vendor: qwen, source: [litellm], window: 1000000, max_input: 997952, max_output: 65536}
  qwen3-vl-plus: {vendor: qwen, source: [litellm], window: 262144, max_input: 260096, max_output: 32768}
  qwen-flash: &qwen-flash {vendor: qwen, source: [litellm], window: 1000000, max_input: 997952, max_output: 32768}
  qwen-plus: *qwen-flash
  qwen3.5-plus: &qwen-api {vendor: qwen, source: [litellm], window: 1000000, max_input: 991808, max_output: 65536}
  qwen3.7-plus: *qwen-api
  qwen3.7-max: *qwen-api
  qwen3.8-flash: {<<: *qwen-api, max_output: 131072}
  qwen3.8-max: {<<: *qwen-api, max_output: 131072}
  qwen4-max: {<<: *qwen-api, max_output: 131072}

  # Mistral
  mistral-large-4: {vendor: mistral, source: *maps, window: 1048576, aliases: [mistral-large-4-0, mistral-large-latest]}
  mistral-large-2512: {vendor: mistral, source: *maps, window: 262144, aliases: [mistral-large-3]}
  mistral-large-2411: {vendor: mistral, source: *maps, window: 131072, aliases: [mistral-large-2407]}
  mistral-medium-latest: &mistral {vendor: mistral, source: *maps, window: 262144}
  mistral-medium-3-5: {<<: *mistral, aliases: [mistral-medium-2604]}
  mistral-medium-2508: {vendor: mistral, source: *maps, window: 131072, aliases: [mistral-medium-2505, mistral-medium-3-1]}
  mistral-small-latest: *mistral
  mistral-small-2603: *mistral
  ministral-3b-2512: {<<: *mistral, aliases: [ministral-3b-latest]}
  ministral-8b-2512: {<<: *mistral, aliases: [ministral-8b-latest]}
  ministral-14b-2512: {<<: *mistral, aliases: [ministral-14b-latest]}
  codestral-2508: {vendor: mistral, source: *maps, window: 256000, aliases: [codestral-latest]}
  devstral-2512: *mistral
  pixtral-large-2411: {vendor: mistral, source: *maps, window: 131072, aliases: [pixtral-large-latest]}
  voxtral-small-2507: {vendor: mistral, source: *maps, window: 32768, aliases: [voxtral-small-latest]}
  mistral-7b-instruct-v0.3: {vendor: mistral, source: *maps, open: true, window: 32768, tokenizer: "hf:mistralai/Mistral-7B-Instruct-v0.3", aliases: [open-mistral-7b]}
  mixtral-8x7b-instruct-v0.1: {vendor: mistral, source: *maps, open: true, window: 32768, tokenizer: "hf:mistralai/Mixtral-8x7B-Instruct-v0.1", aliases: [open-mixtral-8x7b, mixtral-8x7b-instruct]}
  mistral-nemo: {vendor: mistral, source: *maps, open: true, window: 131072, tokenizer: "hf:mistralai/Mistral-Nemo-Instruct-2407", aliases: [open-mistral-nemo, mistral-nemo-instruct-2407]}

  # xAI. No output limit is published apart from the window.
  grok-3: &grok {vendor: x-ai, source: *maps, window: 131072}
  grok-3-mini: *grok
  grok-4-0709: {<<: *grok, window: 256000, aliases: [grok-4]}
  grok-code-fast-1: {<<: *grok, window: 256000, aliases: [grok-code-fast, grok-code-fast-1-0825]}
  grok-build-0.1: {<<: *grok, window: 256000, price_step: 199999}
  grok-4-fast-reasoning: {<<: *grok, window: 2000000, aliases: [grok-4-fast]}
  grok-4-fast-non-reasoning: {<<: *grok, window: 2000000}
  grok-4-1-fast-reasoning: {<<: *grok, window: 2000000, aliases: [grok-4-1-fast]}
  grok-4-1-fast-non-reasoning: {<<: *grok, window: 2000000}
  grok-4.20: {<<: *grok, window: 1000000, price_step: 199999, aliases: [grok-4.20-0309, grok-4.20-reasoning, grok-4.20-non-reasoning, grok-4.20-0309-reasoning, grok-4.20-0309-non-reasoning]}
  grok-4.3: {<<: *grok, window: 1000000, price_step: 199999}
  grok-4.5: &grok-4-5 {<<: *grok, window: 500000, price_step: 199999}
  grok-4.6: *grok-4-5
  grok-4.7: *grok-4-5

  # Z.ai. It gives sizes in K, taken here as 1,024 so that no prompt is called too long by mistake.
  glm-4.5: &glm-4-5 {vendor: zai, source: *maps, open: true, window: 131072}
  glm-4.5-air: *glm-4-5
  glm-4.6: &glm {<<: *glm-4-5, window: 204800}
  glm-4.7: {<<: *glm, aliases: [zai-glm-4.7]}
  glm-4.7-flash: *glm
  glm-5: *glm
  glm-5.1: *glm
  glm-5.2: &glm-long {<<: *glm, window: 1048576}
  glm-5.3: *glm-long
  glm-5.3-flash: *glm-long
  glm-5.4: *glm-long

  # Moonshot
  kimi-k2-0711-preview: {vendor: moonshotai, source: *maps, open: true, window: 131072, aliases: [kimi-k2-instruct]}
  kimi-k2-0905-preview: &kimi {vendor: moonshotai, source: *maps, open: true, window: 262144}
  kimi-k2-thinking: *kimi
  kimi-k2.5: *kimi
  kimi-k2.6: *kimi
  kimi-k2.7-code: *kimi
  kimi-k3: {<<: *kimi, window: 1048576}
  kimi-k3.1-pro: {<<: *kimi, window: 1048576}

  # MiniMax. LiteLLM's map gives some of the M2 models a larger window.
  minimax-m2: &minimax {vendor: minimax, source: [genai-prices], open: true, window: 204800}
  minimax-m2.1: *minimax
  minimax-m2.5: *minimax
  minimax-m2.7: *minimax
  minimax-m3: &minimax-3 {<<: *minimax, window: 1000000}
  minimax-m3.1-flash: *minimax-3
  minimax-m4: *minimax-3

  # Amazon
  nova-micro: &nova {vendor: aws, source: *maps, window: 128000, max_output: 10000}
  nova-lite: {<<: *nova, window: 300000}
  nova-pro: {<<: *nova, window: 300000, cheaper: nova-lite}
  nova-premier: {<<: *nova, window: 1000000, cheaper: nova-lite}
  nova-2-lite: {<<: *nova, window: 1000000, max_output: 64000, regional: 1.1, priced_as: global.amazon.nova-2-lite-v1:0}

  # Hugging Face
  smollm3-3b: {vendor: huggingface, source: [weights], open: true, window: 131072, tokenizer: "hf:HuggingFaceTB/SmolLM3-3B"}
