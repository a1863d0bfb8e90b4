flow: flow.json
name: each heartbeat buys another hour
steps:
  - press: Heartbeat
  - wait: 59m
  - press: Heartbeat
  - wait: 59m
  - expect:
      - {at: Report, payloads: []}
  - wait: 1m
expect:
  - {at: Report, payloads: [the sensor is silent]}
