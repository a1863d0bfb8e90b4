flow: flow.json
name: finds the one warning, and adds a batch only once
steps:
  - press: Write and read
  - press: Write and read
expect:
  - at: Warnings
    payloads:
      - [{event_time: "2023-04-12T07:00:00.000Z", level: warning, message: The disk is nearly full}]
      - [{event_time: "2023-04-12T07:00:00.000Z", level: warning, message: The disk is nearly full}]
