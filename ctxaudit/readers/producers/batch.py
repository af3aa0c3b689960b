"""OpenAI and Anthropic batch files. Requests and results are joined once every file is read."""

# A line's identity is one of these, then its custom id.
BATCH_REQUEST = "batch request "
BATCH_RESULT = "batch result "
