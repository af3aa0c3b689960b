version: 1
model: gpt-4o
window: 32000
calls_per_day: 3000
turns: 8
seconds_between_turns: 30
system_tokens: 1500
memory_tokens: 200
query_tokens: 80
reply_tokens: 250
output_limit: 1000
tools: {count: 6, tokens: 900, used: 2}
retrieval: {chunks: 4, chunk_tokens: 300, corpus_tokens: 20000, index_usd_per_month: 40}
