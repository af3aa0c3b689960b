version: 1
tokenizer: estimate
calls_per_day: 2000
price_date: "2026-03-02"
rules: [rules]
ignore: [tools]
severities: {dynamic-prefix: warning}
params:
  long-system: {budget: 1200}
suppressions:
  - {rule: context-overflow, path: load-tests, reason: They are too long on purpose.}
models:
  claude-sonnet-4-5: {window: 100000}
fail_on: error
min_score: 10
max_cost_per_call: 0.5
excerpts: false
