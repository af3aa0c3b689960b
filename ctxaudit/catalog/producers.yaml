# Producers whose owner runs a coding agent, and does not write its requests.
#
# agent           Its name.
# manages_window  It compacts its own history.
# takes_turns     False where the "user" of its messages may be the shell.
# changes         The owner's words for a change, in place of those in changes/changes.yaml.
# rules           The owner's fix for a rule, in place of the rule's own.
claude-code: &claude-code
  agent: Claude Code
  manages_window: true
  changes:
    strip-binary: &to-a-file >-
      Have the command or the MCP server write the data to a file, and return its path.
    drop-repeats: &read-once >-
      Tell the agent, in its instructions file, not to fetch again what it has already read, and do
      not paste or attach a file twice.
    stop-loops: &break-in >-
      Interrupt the agent when it repeats itself, and say what to try. To have it wait, give it one
      command that blocks until the thing is done.
    encode-plainly: &compact-json >-
      Have the command or the MCP server print compact JSON, encoded once and with no escapes, as
      `jq -c` does.
    cap-results: >-
      {% if 'Read' in did.tool %}Set CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS={{ tokens }}.{% endif %}
      {% if 'Bash' in did.tool %}Set BASH_MAX_OUTPUT_LENGTH={{ 3 * tokens }}.{% endif %}
      {% if 'mcp__' in did.tool | join %}Set MAX_MCP_OUTPUT_TOKENS={{ tokens }}.{% endif %}
      Ask for less at a time, or leave the reading to a subagent that reports briefly.
    clear-results: >-
      Run /compact when a stage of the work is done, and leave wide searches to subagents. The
      saving assumes that results are cleared every {{ keep }} steps.
    history-batch: >-
      Run /clear between tasks and /compact within a long one, or lower
      CLAUDE_AUTOCOMPACT_PCT_OVERRIDE so that it compacts sooner. The saving assumes that the latest
      {{ turns }} to {{ 2 * turns }} {{ did.unit[0] }}s are kept, and leaves out the cost of summaries.
    defer-tools: Turn off the MCP servers that you do not use with /mcp, or set ENABLE_TOOL_SEARCH=true.
  rules:
    lossy-compaction: >-
      Compact between tasks, before it happens by itself, and say what to keep: /compact keep the
      files being edited.
claude-trace: *claude-code
codex:
  agent: Codex
  manages_window: true
  changes:
    strip-binary: *to-a-file
    drop-repeats: *read-once
    stop-loops: *break-in
    encode-plainly: *compact-json
    cap-results: Set tool_output_token_limit = {{ tokens }} in config.toml.
    clear-results: >-
      Run /compact when a stage of the work is done, or lower model_auto_compact_token_limit in
      config.toml. The saving assumes that results are cleared every {{ keep }} steps.
    history-batch: >-
      Run /new between tasks and /compact within a long one, or lower model_auto_compact_token_limit
      in config.toml. The saving assumes that the latest {{ turns }} to {{ 2 * turns }}
      {{ did.unit[0] }}s are kept, and leaves out the cost of summaries.
  rules:
    lossy-compaction: Run /compact between tasks, before it happens by itself in the middle of one.
mini-swe-agent:
  agent: mini-swe-agent
  takes_turns: false
  changes:
    strip-binary: *to-a-file
    drop-repeats: *read-once
    stop-loops: *break-in
    encode-plainly: *compact-json
    cap-results: Cut the output to {{ 3 * tokens }} characters in observation_template.
    history-batch: >-
      mini-swe-agent never trims: in a subclass of the agent, cut back to {{ turns }} steps
      whenever there are {{ 2 * turns }}.
