name: ctxaudit
description: Audit LLM prompts, in their files or in captured calls, and fail on new faults or on a rise in cost.

inputs:
  command:
    description: review, for templates and source code; or scan, for captured calls.
    default: scan
  paths:
    description: One on each line. The default is the repository for review, and calls.jsonl for scan.
  against:
    description: For review, a Git ref to take as the baseline. It must have been fetched.
  vars:
    description: For review, a file of sample values.
  tools:
    description: For review, a file of tool definitions.
  source:
    description: For scan, the application's folder, so that findings point at its lines.
  model:
    description: The model of prompts or calls that name none.
  baseline:
    description: An earlier JSON report. Only findings that are new or worse then fail the job.
  max-cost-increase:
    description: Fail if the cost is this many percent above the baseline's.
  cost-per:
    description: What the cost gates compare (call, session or run).
  fail-on-text:
    description: Fail if fixed text of a prompt is removed, or changed (removed, changed or never).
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

    - name: Audit
      shell: bash
      env:
        PATH_LINES: ${{ inputs.paths }}
        COMMAND: ${{ inputs.command }}
        AGAINST: ${{ inputs.against }}
        VARS: ${{ inputs.vars }}
        TOOLS: ${{ inputs.tools }}
        SOURCE: ${{ inputs.source }}
        MODEL: ${{ inputs.model }}
        BASELINE: ${{ inputs.baseline }}
        MAX_COST_INCREASE: ${{ inputs.max-cost-increase }}
        COST_PER: ${{ inputs.cost-per }}
        FAIL_ON_TEXT: ${{ inputs.fail-on-text }}
        FAIL_ON: ${{ inputs.fail-on }}
        CONFIG: ${{ inputs.config }}
        SARIF: ${{ inputs.sarif }}
      run: |
        case "$COMMAND" in
          review) PATH_LINES=${PATH_LINES:-.} ;;
          scan) PATH_LINES=${PATH_LINES:-calls.jsonl} ;;
          *) echo "The command must be review or scan."; exit 2 ;;
        esac
        paths=()
        while read -r path; do paths+=(${path:+"$path"}); done <<< "$PATH_LINES"

        # The report quotes the log, which the runner must not read as workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT

        "$RUNNER_TEMP/ctxaudit/bin/ctxaudit" "$COMMAND" \
          --output "markdown:$GITHUB_STEP_SUMMARY" \
          ${SARIF:+--output "sarif:$SARIF"} \
          ${AGAINST:+--against "$AGAINST"} \
          ${VARS:+--vars "$VARS"} \
          ${TOOLS:+--tools "$TOOLS"} \
          ${SOURCE:+--source "$SOURCE"} \
          ${MODEL:+--model "$MODEL"} \
          ${BASELINE:+--baseline "$BASELINE"} \
          ${MAX_COST_INCREASE:+--max-cost-increase "$MAX_COST_INCREASE"} \
          ${COST_PER:+--cost-per "$COST_PER"} \
          ${FAIL_ON_TEXT:+--fail-on-text "$FAIL_ON_TEXT"} \
          ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${CONFIG:+--config "$CONFIG"} \
          -- "${paths[@]}" 2>&1
