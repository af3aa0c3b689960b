interactions:
- request:
    body: '{"model":"gpt-4o","messages":[{"role":"system","content":"You report the
      tides."},{"role":"user","content":"When is high tide in Brest?"},{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"tide","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c1","content":"12:00"}],"max_tokens":50,"tools":[{"type":"function","function":{"name":"tide","description":"The
      next high tide.","parameters":{"type":"object","properties":{"port":{"type":"string"}}}}}]}'
    headers:
      accept:
      - application/json
      accept-encoding:
      - gzip, deflate
      authorization:
      - Bearer not-a-real-key
      connection:
      - keep-alive
      content-length:
      - '483'
      content-type:
      - application/json
      host:
      - 127.0.0.1:45163
      user-agent:
      - OpenAI/Python 3.76.1
      x-stainless-arch:
      - x64
      x-stainless-async:
      - 'false'
      x-stainless-lang:
      - python
      x-stainless-os:
      - Linux
      x-stainless-package-version:
      - 3.76.1
      x-stainless-read-timeout:
      - '600'
      x-stainless-retry-count:
      - '0'
      x-stainless-runtime:
      - CPython
      x-stainless-runtime-version:
      - 3.11.7
    method: POST
    uri: http://127.0.0.1:45163/chat/completions
  response:
    body:
      string: !!binary |
        H4sIALrMLmsC/1VOzU7DMAx+lSlnNq0sU1tuPAdCleuYNZDGVeNJSFXeHScICj5Z3/9mvDNPB4MT
        CM5LOFKDduxG53pE25Htob+43l27prUE7aN5UPFKIFR8Tdufv0/hmR2FEnZb5Gi5KHl8J5SfghOy
        VpB4jjVmYo+UlH3ZjI+OPvUtQW8++jQN2pJUqeYkvBTHTCnBjRTazMqhPAZS8kkgSo3kKBRr4bMc
        InM8mZxflbn/GpdVV8gg/EGxlDd1/D5tZ66KCwuEv+IC/osYHAn4kGo4Ak7kdr0955y/AEL9FtRl
        AQAA
    headers:
      content-encoding:
      - gzip
      content-type:
      - application/json
      date:
      - Fri, 25 Dec 2026 20:06:18 GMT
      server:
      - BaseHTTP/0.6 Python/3.11.7
    status:
      code: 200
      message: OK
- request:
    body: '{"model":"gpt-4o","stream":true,"messages":[{"role":"system","content":"You
      report the tides."},{"role":"user","content":"When is high tide in Brest?"},{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"tide","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c1","content":"12:00"}],"max_tokens":50,"stream_options":{"include_usage":true},"tools":[{"type":"function","function":{"name":"tide","description":"The
      next high tide.","parameters":{"type":"object","properties":{"port":{"type":"string"}}}}}]}'
    headers:
      accept:
      - application/json
      accept-encoding:
      - gzip, deflate
      authorization:
      - Bearer not-a-real-key
      connection:
      - keep-alive
      content-length:
      - '537'
      content-type:
      - application/json
      host:
      - 127.0.0.1:45163
      user-agent:
      - OpenAI/Python 3.76.1
      x-stainless-arch:
      - x64
      x-stainless-async:
      - 'false'
      x-stainless-lang:
      - python
      x-stainless-os:
      - Linux
      x-stainless-package-version:
      - 3.76.1
      x-stainless-read-timeout:
      - '600'
      x-stainless-retry-count:
      - '0'
      x-stainless-runtime:
      - CPython
      x-stainless-runtime-version:
      - 3.11.7
    method: POST
    uri: http://127.0.0.1:45163/chat/completions
  response:
    body:
      string: 'data: {"id": "chatcmpl-4ee336b42f224954b8a0a91350097cf7", "created":
        1790000000, "model": "gpt-4o", "object": "chat.completion.chunk", "choices":
        [{"index": 0, "finish_reason": "stop", "delta": {"role": "assistant", "content":
        "At noon."}}]}


        data: {"id": "chatcmpl-4ee336b42f224954b8a0a91350097cf7", "created": 1790000000,
        "model": "gpt-4o", "object": "chat.completion.chunk", "choices": [], "usage":
        {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105, "prompt_tokens_details":
        {"cached_tokens": 40}}}


        '
    headers:
      content-type:
      - text/event-stream
      date:
      - Fri, 25 Dec 2026 20:06:18 GMT
      server:
      - BaseHTTP/0.6 Python/3.11.7
    status:
      code: 200
      message: OK
- request:
    body: '{"max_tokens":50,"messages":[{"role":"user","content":"When is high tide
      in Brest?"},{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"tide","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"12:00"}]}],"model":"claude-sonnet-4-5","system":[{"type":"text","text":"You
      report the tides.","cache_control":{"type":"ephemeral"}}],"tools":[{"name":"tide","description":"The
      next high tide.","input_schema":{"type":"object","properties":{"port":{"type":"string"}}}}]}'
    headers:
      accept:
      - application/json
      accept-encoding:
      - gzip, deflate
      anthropic-version:
      - '2026-10-21'
      authorization:
      - Bearer not-a-real-key
      connection:
      - keep-alive
      content-length:
      - '520'
      content-type:
      - application/json
      host:
      - 127.0.0.1:45163
      user-agent:
      - Anthropic/Python 2.25.0
      x-stainless-arch:
      - x64
      x-stainless-async:
      - 'false'
      x-stainless-lang:
      - python
      x-stainless-os:
      - Linux
      x-stainless-package-version:
      - 2.25.0
      x-stainless-read-timeout:
      - '600'
      x-stainless-retry-count:
      - '0'
      x-stainless-runtime:
      - CPython
      x-stainless-runtime-version:
      - 3.11.7
      x-stainless-timeout:
      - '600'
    method: POST
    uri: http://127.0.0.1:45163/v1/messages
  response:
    body:
      string: !!binary |
        H4sIALrMLmsC/2WPzarCMBBGXyVkfSuiqbbd+RwiISajlltnSmcCSum7m2QhqKsh58zPl1n3QXdK
        3/lq92ZzgX3TXOoQTNhtzufW+NZAUzvv2sbrP6XlOULpB2Z3hYwmGgpyzD2LQ8nwTgGGTP3gYoCK
        CRGkMlWdbSyznZp1j2MUK/QPyAls18lSlA9YJ+adv4GdwAX7NWLWb+2Tl57Q/mxdcg+hQErXqeP8
        /ofAo+QtNb0PopAIV3o5JcpCYz6a0mcJGKzECfXyAlwM+0M3AQAA
    headers:
      content-encoding:
      - gzip
      content-type:
      - application/json
      date:
      - Fri, 25 Dec 2026 20:06:18 GMT
      server:
      - BaseHTTP/0.6 Python/3.11.7
    status:
      code: 200
      message: OK
- request:
    body: '{"max_tokens":50,"messages":[{"role":"user","content":"When is high tide
      in Brest?"},{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"tide","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"12:00"}]}],"model":"claude-sonnet-4-5","stream":true,"system":[{"type":"text","text":"You
      report the tides.","cache_control":{"type":"ephemeral"}}],"tools":[{"name":"tide","description":"The
      next high tide.","input_schema":{"type":"object","properties":{"port":{"type":"string"}}}}]}'
    headers:
      accept:
      - application/json
      accept-encoding:
      - gzip, deflate
      anthropic-version:
      - '2026-10-21'
      authorization:
      - Bearer not-a-real-key
      connection:
      - keep-alive
      content-length:
      - '534'
      content-type:
      - application/json
      host:
      - 127.0.0.1:45163
      user-agent:
      - Anthropic/Python 2.25.0
      x-stainless-arch:
      - x64
      x-stainless-async:
      - 'false'
      x-stainless-lang:
      - python
      x-stainless-os:
      - Linux
      x-stainless-package-version:
      - 2.25.0
      x-stainless-read-timeout:
      - '600'
      x-stainless-retry-count:
      - '0'
      x-stainless-runtime:
      - CPython
      x-stainless-runtime-version:
      - 3.11.7
      x-stainless-timeout:
      - NOT_GIVEN
    method: POST
    uri: http://127.0.0.1:45163/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type": "message_start", "message": {"id": "msg_82f4e869eb1a4b069953ecc7c4b0a36e",
        "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "usage":
        {"input_tokens": 30, "output_tokens": 0, "cache_read_input_tokens": 40, "cache_creation_input_tokens":
        30}, "content": []}}


        event: content_block_start

        data: {"type": "content_block_start", "index": 0, "content_block": {"type":
        "text", "text": ""}}


        event: content_block_delta

        data: {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta",
        "text": "At noon."}}


        event: content_block_stop

        data: {"type": "content_block_stop", "index": 0}


        event: message_delta

        data: {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage":
        {"input_tokens": 30, "output_tokens": 5, "cache_read_input_tokens": 40, "cache_creation_input_tokens":
        30}}


        event: message_stop

        data: {"type": "message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
      date:
      - Fri, 25 Dec 2026 20:06:18 GMT
      server:
      - BaseHTTP/0.6 Python/3.11.7
    status:
      code: 200
      message: OK
version: 1
