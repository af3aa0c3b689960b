# The families of prompt cache. A model or a host names its family, and amends what differs.
# The keys are the fields of `CacheTerms`, in model.py. `source` names entries of sources.yaml.
# What `unknown` lists has no source: its figure is only assumed.
claude:
  source: [anthropic]
  matching: markers
  minimum: 1024
  lifetime: 300
  long_lifetime: 3600
  max_markers: 4
  look_back: 20
  marks: [tools, system, user, assistant, tool]
  marker_api: anthropic
  settings: {tier: system, tool_choice: messages, parallel_tools: messages, thinking: messages, effort: messages, output_format: messages}
  default_effort: high
  minds_images: true
  minds_thinking: true
gpt-markers:
  source: [openai]
  matching: messages
  minimum: 1024
  lifetime: 1800
  long_lifetime: 43200
  short_only: [openai-chat]
  max_markers: 4
  look_back: 20
  marks: [system, user, tool]
  settings: &openai {cache_key: tools, tier: tools, parallel_tools: tools, output_format: tools, effort: tools, verbosity: tools}
gpt: {source: [openai], minimum: 1024, lifetime: 600, step: 128, settings: *openai, routes_by_key: true}
nova:
  source: [aws, nova-tools]
  matching: markers
  minimum: 1000
  maximum: 20000
  lifetime: 300
  max_markers: 4
  look_back: 20
  marks: [system, user]  # one on the tools, or in a tool's exchange, is refused
  marker_api: anthropic
  unknown: [look_back]
# Its lifetime is where a user's measured hit rate falls under half.
gemini: {source: [gemini], minimum: 2048, lifetime: 300, unknown: [lifetime]}
deepseek: {source: [deepseek, recordings], matching: requests, minimum: 128, step: 128, lifetime: 14400, unknown: [lifetime]}
vllm: {source: [vllm], minimum: 64, step: 64, lifetime: 86400, settings: {cache_key: tools}, unknown: [lifetime]}
xai: {source: [xai, recordings], minimum: 128, step: 64, lifetime: 300, routes_by_key: true, unknown: [lifetime]}
groq: {source: [groq, recordings], minimum: 256, step: 256, lifetime: 7200}
zai: {source: [zai], minimum: 1024, lifetime: 300, unknown: [minimum, lifetime]}
moonshot: {source: [moonshot], minimum: 1024, lifetime: 300, unknown: [minimum]}
minimax: {source: [minimax], minimum: 512, lifetime: 300, unknown: [lifetime]}
mistral: {source: [mistral, recordings], minimum: 64, step: 16, lifetime: 300, routes_by_key: true, unknown: [lifetime]}
# Its markers turn the automatic cache off, so none is ever added.
qwen: {source: [dashscope], minimum: 1024, lifetime: 300, unknown: [lifetime]}
# Its lifetime is that of an idle model.
ollama: {source: [ollama], minimum: 1024, lifetime: 300, unknown: [minimum]}
