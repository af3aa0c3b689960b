name: ctxaudit
description: Audit captured LLM calls, and fail on new faults or on a rise in cost.

inputs:
  paths:
    description: The files, folders or globs to scan, one on each line.
    default: calls.jsonl
  baseline:
    description: An earlier JSON report. Only findings that are new or worse then fail the job.
  max-cost-increase:
    description: Fail if a call costs this many percent more than in the baseline.
  fail-on:
    description: The lowest severity that fails the job (error, warning, info or never).
  config:
    description: A configuration file to use instead of the nearest one.
  sarif:
    description: Where to write a SARIF report for code scanning.

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # From this checkout: the name on PyPI belongs to an unrelated package.
    - name: Install ctxaudit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/ctxaudit"
        "$RUNNER_TEMP/ctxaudit/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Scan
      shell: bash
      env:
        PATH_LINES: ${{ inputs.paths }}
        BASELINE: ${{ inputs.baseline }}
        MAX_COST_INCREASE: ${{ inputs.max-cost-increase }}
        FAIL_ON: ${{ inputs.fail-on }}
        CONFIG: ${{ inputs.config }}
        SARIF: ${{ inputs.sarif }}
      run: |
        paths=()
        while read -r path; do paths+=(${path:+"$path"}); done <<< "$PATH_LINES"

        # The report quotes the log, which the runner must not read as workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT

        "$RUNNER_TEMP/ctxaudit/bin/ctxaudit" scan \
          --output "markdown:$GITHUB_STEP_SUMMARY" \
          ${SARIF:+--output "sarif:$SARIF"} \
          ${BASELINE:+--baseline "$BASELINE"} \
          ${MAX_COST_INCREASE:+--max-cost-increase "$MAX_COST_INCREASE"} \
          ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${CONFIG:+--config "$CONFIG"} \
          -- "${paths[@]}" 2>&1
