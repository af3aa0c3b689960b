"""The bill by any key, as text, Markdown, CSV and JSON."""
