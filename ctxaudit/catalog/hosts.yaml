# What a host changes of a model's facts and price. The first whose pattern fits is the one.
#   pattern      fits its host names
#   private      it is the user's own, and may be a gateway or a test's mock
#   list_prices  it charges the list price for the models of `uniform_vendors`
#   regional     fits "HOST MODEL" for calls that are pinned to a region
#   rules        facts, as in models.yaml, each with its `source`; the later win. A rule holds for
#                the names in the table that `models` fits, for `open` weights, or else for all.
hosts:
  openai: {pattern: '(\w+\.)?api\.openai\.com', list_prices: true, regional: '(us|eu)\.'}
  azure: {pattern: '.*\.(azure\.com|azure-api\.net)', list_prices: true}
  anthropic-chat:
    pattern: 'api\.anthropic\.com/v1/chat'
    rules:
      - {source: [anthropic-chat], cache: null, defers_tools: false}
  bedrock:
    pattern: '(.*\.)?bedrock-(runtime|mantle)\b.*'
    list_prices: true
    regional: '(?!.*\bglobal\.)'
    rules:
      # Tool search needs a beta flag here, which no change writes.
      - {source: [reports], models: 'claude-.*', default_output: 4096, defers_tools: false}
      - {source: [aws], models: 'claude-3-(haiku|opus)', cache: null}
      - {source: [aws], models: 'claude-(3-.*|(opus|sonnet)-4|opus-4-1)', cache: {long_lifetime: null}}
      - {source: [aws], models: claude-opus-4-7, cache: {minimum: 4096}}
      - {source: [aws], models: 'nova-.*', cache: {family: nova}}
  vertex:
    pattern: '(.*-)?aiplatform\.(.*\.)?googleapis\.com'
    list_prices: true
    regional: '(?!global-)\S+-aiplatform|aiplatform\.\w+\.rep'
    rules:
      - {source: [vertex], models: 'claude-3-.*', cache: {long_lifetime: null}}
      - {source: [vertex], models: 'gemini-(3-flash|3\.1-pro)-preview', cache: {minimum: 6144}}
      # From December 2026 the Gemini API serves and bills these two as newer models. Others do not.
      - &not-rerouted {source: [genai-prices], models: 'gemini-2\.5-(flash|pro)', prices_until: 2026-11-30}
  openrouter:
    pattern: '(.*\.)?openrouter\.ai'
    list_prices: true
    rules:
      - {source: [reports], models: '.*', clamps_output: false, refuses_large_limit: false}
      - {source: [litellm], models: claude-sonnet-4-5, window: 1000000}
      - {source: [openrouter], models: 'gemini-4-.*', default_output: 65536}
      # The cache is the upstream's. Whoever serves the weights, it may match any prefix.
      - {source: [openrouter], models: 'deepseek-.*', cache: {family: deepseek, matching: prefix}}
      - {source: [openrouter], models: 'grok-.*', cache: {family: xai}}
      - {source: [openrouter], models: 'kimi-.*', cache: {family: moonshot}}
      - {source: [openrouter], models: 'glm-.*', cache: {family: zai}}
      - *not-rerouted
  deepseek:
    pattern: 'api\.deepseek\.com'
    rules:
      - {source: [litellm], models: deepseek-chat, window: 131072, max_output: 8192, cache: {family: deepseek}}
      - {source: [litellm], models: deepseek-reasoner, window: 131072, max_output: 65536, cache: {family: deepseek}}
      - {source: [litellm, genai-prices], models: 'deepseek-(flash|v4-.*)', max_output: 393216, cache: {family: deepseek}, weekday_peaks_since: 2026-08-17}
      - {source: [genai-prices], models: deepseek-v4-pro, cheaper: deepseek-flash}
  xai:
    pattern: '(.*\.)?api\.x\.ai'
    rules:
      - {source: [xai], cache: {family: xai}}
  groq:
    pattern: 'api\.groq\.com'
    rules:
      - {source: [groq], open: true, cache: null}
      - {source: [groq, litellm], models: 'gpt-oss-.*', max_output: 65536, cache: {family: groq}}
      - {source: [genai-prices], models: llama-4-maverick, window: 131072}
      - {source: [litellm], models: minimax-m2\.7, window: 196608}
  zai:
    pattern: 'api\.z\.ai|open\.bigmodel\.cn'
    rules:
      - {source: [zai], cache: {family: zai}}
      - {source: [litellm], models: 'glm-4\.5.*', max_output: 32768}
      - {source: [litellm], models: 'glm-(4\.[67]|5).*', max_output: 131072}
  moonshot:
    pattern: 'api\.moonshot\.(ai|cn)'
    rules:
      - {source: [moonshot], models: 'kimi-.*', cache: {family: moonshot}}
  minimax:
    pattern: 'api\.minimaxi?\.(io|com)'
    rules:
      - {source: [minimax], models: 'minimax-.*', cache: {family: minimax}}
  mistral:
    pattern: '(api|codestral)\.mistral\.ai'
    rules:
      - {source: [mistral], cache: {family: mistral}}
      # These have no price for a read.
      - {source: [genai-prices], models: '(mistral|pixtral)-large-2411|mistral-nemo', cache: null}
  dashscope:
    pattern: 'dashscope(-\w+)?\.aliyuncs\.com'
    rules:
      # Which of the open weights it caches is unknown.
      - {source: [dashscope], models: 'qwen[\d.]*-(coder-|vl-)?(max|plus|flash)', cache: {family: qwen}}
  ollama:
    pattern: '.*/(ollama|api/chat)'
    private: true
    rules:
      - {source: [ollama], open: true, cache: {family: ollama}}
      - {source: [ollama], clamps_output: true, cuts_input: true}
  self-hosted:
    pattern: '[^.]+|[\d.]+|.*\.(local|localhost|internal|lan|svc)'
    private: true
    rules:
      - {source: [vllm], open: true, clamps_output: true, cache: {family: vllm}}

# URLs with other rules than the rest of their host, and what is added to the host's name for them.
endpoints:
  '//api\.anthropic\.com/v1/chat/': /v1/chat
  '//([^/]+:11434|(localhost|127\.0\.0\.1|ollama)(:\d+)?)/api/chat\b': /api/chat
  '//[^/]+:11434\b': /ollama

# Their closed models cost the list price wherever no other is known, and half of it in a batch.
uniform_vendors: [anthropic, google, openai]

# A vendor's own `api`, where that is not Chat Completions, and its own `host`, where that has rules.
vendors:
  aws: {host: &bedrock bedrock-runtime.us-east-1.amazonaws.com, api: bedrock}
  anthropic: {api: anthropic}
  deepseek: {host: api.deepseek.com}
  google: {api: gemini}
  minimax: {host: api.minimax.io}
  mistral: {host: api.mistral.ai}
  moonshotai: {host: api.moonshot.ai}
  qwen: {host: dashscope-intl.aliyuncs.com}
  x-ai: {host: api.x.ai}
  zai: {host: api.z.ai}

# The host that a prefix of LiteLLM's stands for, in a log that gives none.
prefixes:
  azure: resource.openai.azure.com
  azure_ai: resource.services.ai.azure.com
  baseten: inference.baseten.co
  bedrock: *bedrock
  bedrock_converse: *bedrock
  cerebras: api.cerebras.ai
  dashscope: dashscope-intl.aliyuncs.com
  deepseek: api.deepseek.com
  fireworks_ai: api.fireworks.ai
  gemini: generativelanguage.googleapis.com
  github_copilot: api.githubcopilot.com
  groq: api.groq.com
  hosted_vllm: localhost
  lm_studio: localhost
  minimax: api.minimax.io
  mistral: api.mistral.ai
  moonshot: api.moonshot.ai
  novita: api.novita.ai
  ollama: localhost/ollama
  ollama_chat: localhost/ollama
  openrouter: openrouter.ai
  perplexity: api.perplexity.ai
  together_ai: api.together.xyz
  vertex_ai: aiplatform.googleapis.com
  vllm: localhost
  xai: api.x.ai
  zai: api.z.ai

# Other host names of one service.
synonyms:
  api.together.ai: api.together.xyz
