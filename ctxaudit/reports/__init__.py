"""One result to the terminal, JSON, Markdown, SARIF, JUnit or HTML. No logic."""
