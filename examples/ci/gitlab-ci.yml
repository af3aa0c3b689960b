# Add to .gitlab-ci.yml, with your own commands, and set OPENAI_API_KEY as a masked variable.
ctxaudit:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install -r requirements.txt git+https://github.com/OWNER/ctxaudit@COMMIT
  script:
    - ctxaudit record --overwrite -- python bot.py
    - >-
      ctxaudit scan calls.jsonl --baseline baseline.json --max-cost-increase 25
      --cost-per run --fail-on-text removed
      --output ctxaudit.xml --output ctxaudit.html
  artifacts:
    when: always
    expose_as: ctxaudit report
    paths: [ctxaudit.html]
    reports:
      junit: ctxaudit.xml
