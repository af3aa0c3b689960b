# The families of prompt cache. A model or a host names its family, and amends what differs.
# The keys are the fields of `CacheTerms`, in model.py.
claude:
  matching: markers
  minimum: 1024
  lifetime: 300
  long_lifetime: 3600
  max_markers: 4
  look_back: 20
  marks: [tools, system, user, assistant, tool]
  marker_api: anthropic
  settings: {tier: system, tool_choice: messages, parallel_tools: messages, thinking: messages, effort: messages, output_format: messages}
  minds_images: true
  minds_thinking: true
gpt-markers:
  matching: messages
  minimum: 1024
  lifetime: 1800
  long_lifetime: 43200
  short_only: [openai-chat]
  max_markers: 4
  look_back: 20
  marks: [system, user, tool]
  settings: &openai {cache_key: tools, tier: tools, parallel_tools: tools, output_format: tools, effort: tools, verbosity: tools}
gpt: {minimum: 1024, lifetime: 600, step: 128, settings: *openai, routes_by_key: true}
# These three publish no lifetime. Gemini's is where its measured hit rate falls under half.
gemini: {minimum: 2048, lifetime: 300}
deepseek: {matching: requests, minimum: 128, lifetime: 14400, step: 128}  # as its recorded hits show
vllm: {minimum: 64, lifetime: 86400, step: 64, settings: {cache_key: tools}}
