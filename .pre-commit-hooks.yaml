- id: ctxaudit
  name: ctxaudit
  description: Audit captured LLM calls for context anti-patterns.
  entry: ctxaudit scan
  language: python
  files: (^|[/._-])calls\.jsonl$
  # Calls in different files share a cache, so one scan must see them all.
  require_serial: true

- id: ctxaudit-review
  name: ctxaudit review
  description: Audit prompt templates, source code and agent instructions.
  entry: ctxaudit review
  language: python
  files: \.(py|[cm]?[jt]sx?|j2|jinja2?|njk|mustache|hbs|handlebars|tm?pl|template|prompty?|mdc?|markdown|te?xt|ya?ml|json|toml|cursorrules)$
  # A change to one file alters every prompt that includes or imports it.
  pass_filenames: false
