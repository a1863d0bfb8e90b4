flow: flow.json
name: averages a span of time, and forgets what is over 30 days old
start: 2026-03-01T12:00:00Z
steps:
  - from: Readings
    payloads:
      - {time: "2026-01-15T09:00:00Z", station: roof, celsius: -4}
      - {time: "2026-03-01T10:15:00Z", station: roof, celsius: 10}
      - {time: "2026-03-01T11:15:00Z", station: roof, celsius: 13}
      - {station: yard, celsius: 15.5}
  - {from: GET /weather, msg: {payload: {from: "2026-03-01 11:00:00", to: "2026-03-02"}}}
  - wait: 10m
  - {from: GET /weather, msg: {payload: {from: "2026-01-01", to: "2026-03-02"}}}
expect:
  - at: Answer
    payloads:
      - [{station: roof, celsius: 13}, {station: yard, celsius: 15.5}]
      - [{station: roof, celsius: 11.5}, {station: yard, celsius: 15.5}]
