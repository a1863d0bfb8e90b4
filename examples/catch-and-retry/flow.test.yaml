flow: flow.json
name: succeeds on the third attempt
steps:
  - press: Start
expect:
  - from: Failures
    messages:
      - {attempt: 1, error: {message: "Error: not ready", ...: true}}
      - {attempt: 2}
  - {at: Done, msg: {payload: job, attempt: 3}}
  - {context: Catch and retry, values: {finished: 1}}
