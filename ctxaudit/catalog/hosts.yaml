# Hosts that change a model's facts or its price. The first whose pattern fits is the one.
#   pattern      fits its host names
#   list_prices  it charges the list price for the models of `uniform_vendors`
#   regional     fits "HOST MODEL" for calls that are pinned to a region
#   facts        hold for every model on it
#   open         hold for the open-weight models on it
hosts:
  openai: {pattern: '(\w+\.)?api\.openai\.com', list_prices: true, regional: '(us|eu)\.'}
  azure: {pattern: '.*\.(azure\.com|azure-api\.net)', list_prices: true}
  bedrock: {pattern: '(.*\.)?bedrock-(runtime|mantle)\b.*', list_prices: true, regional: '(?!.*\bglobal\.)'}
  vertex: {pattern: '(.*-)?aiplatform\.(.*\.)?googleapis\.com', list_prices: true, regional: '(?!global-)\S+-aiplatform|aiplatform\.\w+\.rep'}
  openrouter: {pattern: '(.*\.)?openrouter\.ai', list_prices: true, facts: {clamps_output: false}}
  deepseek: {pattern: 'api\.deepseek\.com'}
  self-hosted:
    pattern: '[^.]+|[\d.]+|.*\.(local|localhost|internal|lan|svc)'
    open: {clamps_output: true, cache: {family: vllm}}

# Their closed models cost the list price wherever no other is known, and half of it in a batch.
uniform_vendors: [anthropic, google, openai]

# The API of each vendor that has another than Chat Completions.
vendor_apis: {anthropic: anthropic, google: gemini}

# The host that a prefix of LiteLLM's stands for, in a log that gives none.
prefixes:
  azure: resource.openai.azure.com
  azure_ai: resource.services.ai.azure.com
  baseten: inference.baseten.co
  bedrock: &bedrock bedrock-runtime.us-east-1.amazonaws.com
  bedrock_converse: *bedrock
  cerebras: api.cerebras.ai
  deepseek: api.deepseek.com
  fireworks_ai: api.fireworks.ai
  gemini: generativelanguage.googleapis.com
  github_copilot: api.githubcopilot.com
  groq: api.groq.com
  hosted_vllm: localhost
  lm_studio: localhost
  mistral: api.mistral.ai
  moonshot: api.moonshot.ai
  novita: api.novita.ai
  ollama: localhost
  ollama_chat: localhost
  openrouter: openrouter.ai
  perplexity: api.perplexity.ai
  together_ai: api.together.xyz
  vertex_ai: aiplatform.googleapis.com
  vllm: localhost
  xai: api.x.ai

# Other host names of one service.
synonyms:
  api.together.ai: api.together.xyz
