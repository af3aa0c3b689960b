# Producers whose owner runs a coding agent. docs/coding-agents.md lists the settings.
# A key is a producer's name, or that and an API.
#
# agent            Its name.
# writes_requests  False if the owner can change only what is listed here. A finding with no words
#                  here, or with empty ones, is then only advice.
# manages_window   It compacts its own history.
# takes_turns      False where the "user" of its messages may be the shell.
# subscription     It is often paid for by the month.
# injects          How the texts begin that it adds to the messages by itself.
# ignores          Built-in rules that have nothing to say of it.
# changes          The owner's words for a change, in place of those in changes/changes.yaml.
# rules            The owner's fix for a built-in rule, in place of the rule's own.
claude-code: &claude-code
  agent: Claude Code
  <<: &managed
    writes_requests: false
    manages_window: true
    subscription: true
    ignores:
      [window-pressure, no-output-reservation, unbounded-history, stale-tool-results, char-count-estimate]
  injects: [<system-reminder>, <local-command-, <command-]
  changes:
    <<: &habits
      strip-binary: Have the command or the MCP server write the data to a file, and return its path.
      drop-repeats: >-
        {% if did.result %}Tell the agent, in its instructions file, not to read again what it has
        just read.{% endif %}
        {% if did.text %}Paste or attach a text once, and refer to it afterwards.{% endif %}
        {% if did.data %}Have the MCP server return its result in one form.{% endif %}
      stop-loops: >-
        Interrupt the agent when it repeats itself, and say what to try. To have it wait, give it one
        command that blocks until the thing is done.
      encode-plainly: >-
        Have the command or the MCP server print compact JSON, encoded once and with no escapes, as
        `jq -c` does.
    set-lifetime: >-
      Set "{{ 'subagentPromptCacheTtl' if subagent else 'promptCacheTtl' }}" to
      "{{ '1h' if long else '5m' }}" in the project's .claude/settings.json (from version 2.1.243).
    compact-at: >-
      {% if subagent %}{% elif tokens < 70000 %}Run /compact at {{ tokens | number }} tokens.
      {% else %}Set CLAUDE_CODE_AUTO_COMPACT_WINDOW={{ tokens + 30000 }} under "env" in
      .claude/settings.json, so that it compacts at about {{ tokens | number }} tokens. Or run /compact
      there yourself, and /clear between tasks.{% endif %}
    cap-results: >-
      {% set mcp = 'mcp__' in did.tool | join %}
      {% set others = did.tool | reject('in', ['Read', 'Bash']) | select('ne', 'a tool') | list %}
      {% set settings = [
        'CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS=%d' % tokens if 'Read' in did.tool,
        'BASH_MAX_OUTPUT_LENGTH=%d' % (3 * tokens) if 'Bash' in did.tool,
        'MAX_MCP_OUTPUT_TOKENS=%d' % tokens if mcp] | select | list %}
      {% if settings %}Set {{ settings | join(' and ') }} under "env" in .claude/settings.json.{% endif %}
      {% for name in others if not name.startswith('mcp__') %}{{ 'In CLAUDE.md, ask it to keep what' if loop.first else 'and' }}
      {{ name }} {% if loop.last %}returns under {{ tokens | number }} tokens.{% endif %}{% endfor %}
    shrink-start: >-
      Run /context to see what it holds. Take out {{ (did.removed | max if did.removed else tokens) | number }}
      tokens: turn off the MCP servers that you do not use with /mcp, and shorten CLAUDE.md.
    defer-tools: Turn off the MCP servers that you do not use with /mcp, or set ENABLE_TOOL_SEARCH=true.
  rules:
    lossy-compaction: >-
      {% if not owner.subagent %}Compact between tasks, before it happens by itself, and say what to
      keep: /compact keep the files being edited.{% endif %}
    cache-setting-changed: &one-model >-
      {% if not owner.subagent and (setting == 'model' or 'effort' in setting) %}Choose the model and
      its effort when a session begins. To change either, compact first, or start a new session.{% endif %}
    context-overflow: &compact-sooner >-
      {{ 'Run /compact, or start a new session, before you add that much.' if not owner.subagent }}
    truncated-reply: Raise CLAUDE_CODE_MAX_OUTPUT_TOKENS, or ask for the work in smaller pieces.
claude-trace: *claude-code
codex: &codex
  agent: Codex
  <<: *managed
  injects: [<environment_context>, <user_instructions>, <permissions, <skill, <subagent_, "# AGENTS.md"]
  changes:
    <<: *habits
    cap-results: Set tool_output_token_limit = {{ tokens }} in .codex/config.toml.
    compact-at: >-
      Set model_auto_compact_token_limit = {{ tokens }} in .codex/config.toml, and run /new between
      tasks.
    shrink-start: >-
      Take out {{ (did.removed | max if did.removed else tokens) | number }} tokens: set enabled = false
      for the mcp_servers in config.toml that you do not use, and shorten AGENTS.md.
  rules:
    lossy-compaction: >-
      {{ 'Run /compact between tasks, before it happens by itself.' if not owner.subagent }}
    cache-setting-changed: *one-model
    context-overflow: *compact-sooner
claude-trace openai-responses: *codex
gemini-cli:
  agent: Gemini CLI
  <<: *managed
  injects: [<session_context>, This is the Gemini CLI.]
  changes:
    <<: *habits
    cap-results: Set tools.truncateToolOutputThreshold to {{ 3 * tokens }} in .gemini/settings.json.
    compact-at: >-
      {% if window %}Set model.compressionThreshold to {{ (tokens / window) | round(2) }} in
      .gemini/settings.json, or run{% else %}Run{% endif %} /compress at {{ tokens | number }} tokens.
    shrink-start: &fewer-servers >-
      Take out {{ (did.removed | max if did.removed else tokens) | number }} tokens: turn off the MCP
      servers that you do not use, and shorten the instructions files.
  rules: {cache-setting-changed: *one-model}
opencode:
  agent: OpenCode
  <<: *managed
  injects: [<system-reminder>]
  changes:
    <<: *habits
    cap-results: Set tool_output.max_bytes to {{ 3 * tokens }} in opencode.json.
    compact-at: &by-hand >-
      {% if not subagent %}Run /compact when the context passes {{ tokens | number }} tokens, and start
      a new session for each task.{% endif %}
    shrink-start: *fewer-servers
  rules: {cache-setting-changed: *one-model, context-overflow: *compact-sooner}
copilot-cli:
  agent: Copilot CLI
  <<: *managed
  changes:
    <<: *habits
    cap-results: Set COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES={{ 3 * tokens }} in the environment.
    compact-at: *by-hand
    shrink-start: *fewer-servers
  rules: {cache-setting-changed: *one-model, context-overflow: *compact-sooner}
cline:
  agent: Cline
  <<: *managed
  subscription: false
  injects: [<environment_details>, "# TODO LIST", "# task_progress"]
  changes:
    <<: *habits
    cap-results: >-
      In .clinerules, ask it to search a large file and not to read it whole, and to keep a command's
      output under {{ tokens | number }} tokens.
    compact-at: >-
      Run /smol when the context passes {{ tokens | number }} tokens, and /newtask between tasks.
    shrink-start: *fewer-servers
  rules: {cache-setting-changed: *one-model}

# These are run from their source, so a fix in the terms of the API can be made too.
mini-swe-agent:
  agent: mini-swe-agent
  takes_turns: false
  changes:
    <<: *habits
    cap-results: Cut the output to {{ 3 * tokens }} characters in observation_template.
    history-batch: >-
      mini-swe-agent never trims: in a subclass of the agent, cut back to {{ turns }} steps
      whenever there are {{ 2 * turns }}.
swe-agent:
  agent: SWE-agent
  takes_turns: false
  changes:
    <<: *habits
    cap-results: Set agent.templates.max_observation_length to {{ 3 * tokens }}.
    clear-results: >-
      Add {type: last_n_observations, n: {{ keep }}, polling: {{ keep }}} to agent.history_processors.
openhands: &openhands
  agent: OpenHands
  changes:
    <<: *habits
    cap-results: Set the LLM's max_message_chars to {{ 3 * tokens }}.
openhands-events: *openhands
