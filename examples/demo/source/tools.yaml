# MCP servers and their tools. A parameter is "type: description", and a name ending in ? is optional.
logs:
  search:
    about: Search a service's logs. Returns every matching line, oldest first.
    service: "string: The service's name, such as checkout or stock-sync."
    minutes: "integer: How far back to look."
    level?: "string: The lowest level to return: debug, info, warn or error."
metrics:
  query:
    about: Run a PromQL range query, and return each series with a point for every step.
    promql: "string: The expression. Use rate() over counters."
    minutes: "integer: How far back to look."
    step?: "string: The gap between points, such as 5m. The default gives about six points."
kubernetes:
  list_pods:
    about: List the pods of a deployment with their status, restarts, age and image tag.
    deployment: &deployment "string: The name of the deployment."
    namespace?: &namespace "string: The namespace. Defaults to that of the current context."
  describe_resource:
    about: Show a resource's spec, status, conditions and recent events, as kubectl describe does.
    kind: "string: The kind of resource, such as Pod, Deployment, Ingress or CronJob."
    name: "string: The name of the resource."
    namespace?: *namespace
  scale_deployment:
    about: Set the number of replicas. An autoscaler that targets the deployment may undo this.
    deployment: *deployment
    replicas: "integer: The number of replicas wanted. Zero stops the service."
    namespace?: *namespace
  apply_manifest:
    about: Create or update resources from YAML with server-side apply, and return what changed.
    manifest: "string: One or more YAML documents, separated by three dashes."
    dry_run?: "boolean: Validate on the server and show the difference, but store nothing."
    force?: "boolean: Take over fields that another manager owns."
    namespace?: *namespace
github:
  list_commits:
    about: List the commits of a branch, newest first.
    repo: &repo "string: The repository, as owner/name."
    branch?: "string: A branch, tag or commit. Defaults to the repository's default branch."
    limit?: &limit "integer: The most results to return, from 1 to 100. Defaults to 30."
  get_commit:
    about: Get a commit's message and its diff.
    repo: *repo
    sha: "string: The full or abbreviated hash of the commit."
  search_code:
    about: >-
      Search the default branches of the organisation's repositories. Returns paths and matching
      fragments. Files over 384 KB and forks are not indexed.
    query: "string: Words or a quoted phrase, with qualifiers such as repo:, path: and language:."
    limit?: *limit
    cursor?: &cursor "string: The cursor from the previous page of results. Omit for the first."
  create_pull_request:
    about: Open a pull request from a branch that has already been pushed, and return its number.
    repo: *repo
    title: "string: The title of the pull request."
    head: "string: The branch with the changes. For a fork, write owner:branch."
    base: "string: The branch to merge into."
    body?: "string: The description, in Markdown."
    draft?: "boolean: Open it as a draft, which asks nobody for a review."
  merge_pull_request:
    about: Merge a pull request. Fails if a required check or a required review is missing.
    repo: *repo
    number: "integer: The number of the pull request."
    method?: "string: merge, squash or rebase. The repository must allow the method."
    sha?: "string: Merge only if the head of the branch is still this commit."
  create_or_update_file:
    about: Commit one file to a branch. To replace a file, pass the hash of its current blob.
    repo: *repo
    path: "string: The path of the file from the root of the repository."
    content: "string: The whole new content of the file, as text."
    message: "string: The commit message."
    branch: "string: The branch to commit to. It must exist."
    sha?: "string: The blob hash of the file that is being replaced."
  list_workflow_runs:
    about: List runs of a repository's workflows, newest first, with their status and conclusion.
    repo: *repo
    workflow?: "string: The workflow's file name or id. Omit for all workflows."
    status?: "string: queued, in_progress, success, failure or cancelled."
    limit?: *limit
    cursor?: *cursor
  create_release:
    about: Publish a release, and create its tag if the tag does not exist yet.
    repo: *repo
    tag: "string: The name of the tag, such as v2.4.0."
    notes?: "string: Release notes in Markdown. Omit to generate them from merged pull requests."
    prerelease?: "boolean: Mark the release as not ready for production."
jira:
  search_issues:
    about: Find issues with JQL. Returns each issue's key, summary, status, assignee and priority.
    jql: "string: The query, such as project = SHOP AND status != Done ORDER BY updated DESC."
    fields?: "string: More fields to return, separated by commas, or *all for every field."
    limit?: *limit
    cursor?: *cursor
  create_issue:
    about: >-
      Create an issue in a project, and return its key. Search first, so as not to file a duplicate.
      Some projects require custom fields, which the error will name.
    project: "string: The key of the project, such as SHOP."
    type: "string: Bug, Task, Story, Epic or Subtask."
    summary: "string: One line of at most 255 characters."
    description?: "string: The body, in Markdown."
    priority?: "string: Highest, High, Medium, Low or Lowest."
    parent?: "string: The key of the epic, or of the parent of a subtask."
    custom_fields?: "object: Values by field id, such as customfield_10020."
  transition_issue:
    about: Move an issue to another status. Only the transitions of its workflow are allowed.
    key: &key "string: The key of the issue, such as SHOP-1423."
    transition: "string: The name or id of the transition, such as In Review."
    resolution?: "string: Required when closing: Done, Duplicate or Cannot Reproduce."
    comment?: "string: A comment to add with the change, in Markdown."
  add_worklog:
    about: Log time spent on an issue, and reduce its remaining estimate by as much.
    key: *key
    time_spent: "string: A duration such as 45m, 3h or 1d 2h."
    started?: "string: When the work began, in ISO 8601 with a time zone. Defaults to now."
  create_sprint:
    about: Create a future sprint on a scrum board. It holds no issues until some are moved to it.
    board: "integer: The id of the board."
    name: "string: The name of the sprint."
    start: "string: Its start, in ISO 8601 with a time zone."
    end: "string: Its end, in ISO 8601 with a time zone."
    goal?: "string: What the sprint should achieve, in a sentence."
confluence:
  search:
    about: Search pages, blog posts and attachments. Returns titles, links and short extracts.
    query: "string: Plain words, or CQL such as type = page AND label = runbook."
    spaces?: "string: The keys of the spaces to search, separated by commas."
    limit?: *limit
    cursor?: *cursor
  create_page:
    about: Create a page in a space, and return its id and link. Titles are unique within a space.
    space: "string: The key of the space, such as ENG."
    title: "string: The title of the page."
    body: "string: The content, in Markdown."
    parent?: "string: The id of the page to put it under. Defaults to the space's home page."
  update_page:
    about: Replace a page's content. Fails if someone else has saved a version in the meantime.
    page: "string: The id of the page."
    body: "string: The whole new content, in Markdown."
    version: "integer: The version that the edit is based on."
    minor?: "boolean: Do not notify the people who watch the page."
slack:
  post_message:
    about: Post a message to a channel, or a reply to a thread.
    channel: &channel "string: The name or id of the channel."
    text: "string: The message, in Slack's mrkdwn."
    thread?: "string: The timestamp of the message to reply to."
  search_messages:
    about: Search the channels that the app has joined. Direct messages are never searched.
    query: "string: Words, with modifiers such as in:#channel, before:2026-01-31 or has:link."
    sort?: "string: score or timestamp. Defaults to score."
    limit?: *limit
    cursor?: *cursor
  upload_file:
    about: Upload text as a file, and share it in a channel. Use it for anything over 4,000 characters.
    channel: *channel
    filename: "string: The name of the file. Its extension chooses the highlighting."
    content: "string: The text of the file."
    comment?: "string: A message to post with it."
  create_channel:
    about: Create a channel and join it. Fails if the name is taken, even by an archived channel.
    name: "string: At most 80 lower-case letters, digits, hyphens and underscores."
    private?: "boolean: Make it visible to invited members only."
    topic?: "string: The line shown at the top of the channel."
calendar:
  create_event:
    about: Create an event, and send invitations to its attendees.
    title: "string: The title of the event."
    start: "string: Its start, in ISO 8601 with a time zone, or a date for a whole day."
    end: "string: Its end, in the same form as its start."
    attendees?: "string: Email addresses, separated by commas."
    recurrence?: "string: An RFC 5545 rule, such as RRULE:FREQ=WEEKLY;BYDAY=MO."
    video?: "boolean: Attach a link to a video call."
  find_free_time:
    about: Find times at which all of the attendees are free, within each one's working hours.
    attendees: "string: Email addresses, separated by commas."
    minutes: "integer: The length of the meeting."
    before?: "string: The latest end, in ISO 8601. Defaults to a week from now."
browser:
  navigate:
    about: Open an address in a headless browser, and return the page's accessibility tree.
    url: "string: The address, with its scheme."
    wait_until?: "string: load, domcontentloaded or networkidle. Defaults to load."
    timeout?: "integer: Milliseconds to wait before giving up. Defaults to 30000."
  click:
    about: Click an element of the open page, and return the accessibility tree afterwards.
    ref: &ref "string: The element's reference in the latest accessibility tree."
    button?: "string: left, middle or right. Defaults to left."
    double?: "boolean: Click twice."
  type:
    about: Replace the text of an input of the open page.
    ref: *ref
    text: "string: The text to enter."
    submit?: "boolean: Press Enter afterwards."
  screenshot:
    about: Take a picture of the open page. To act on the page, use the accessibility tree instead.
    ref?: *ref
    full_page?: "boolean: Include what lies beyond the viewport."
