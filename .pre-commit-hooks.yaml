- id: ctxaudit
  name: ctxaudit
  description: Audit captured LLM calls for context anti-patterns.
  entry: ctxaudit scan
  language: python
  files: (^|[/._-])calls\.jsonl$
  # Calls in different files share a cache, so one scan must see them all.
  require_serial: true
