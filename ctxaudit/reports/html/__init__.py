"""The report as one page, with no script and nothing to fetch."""
