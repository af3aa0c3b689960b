# Copy to .github/workflows/prompts.yml, and put your own commands in the two `run` steps.
name: Prompts
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write # for the upload of SARIF

jobs:
  ctxaudit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt git+https://github.com/OWNER/ctxaudit@COMMIT
      - run: ctxaudit record -- python bot.py
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: OWNER/ctxaudit@COMMIT
        with:
          baseline: baseline.json
          max-cost-increase: 25
          cost-per: run
          fail-on-text: removed
          sarif: ctxaudit.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('ctxaudit.sarif') != '' }}
        with:
          sarif_file: ctxaudit.sarif
