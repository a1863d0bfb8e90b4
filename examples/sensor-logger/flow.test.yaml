flow: flow.json
name: averages by the hour, counts a redelivered reading once and reports a bad one
steps:
  - from: Readings
    messages:
      - {topic: sensors/kitchen, payload: {time: "2026-01-01T10:15:00Z", value: 20}}
      - {topic: sensors/kitchen, payload: {time: "2026-01-01T10:45:00Z", value: 23}}
      - {topic: sensors/kitchen, payload: {time: "2026-01-01T10:45:00Z", value: 23}}
      - {topic: sensors/cellar, payload: {time: "2026-01-01T11:05:00Z", value: warm}}
      - {topic: sensors/cellar, payload: {time: "2026-01-01T11:10:00Z", value: 9}}
  - {from: GET /averages, msg: {}}
expect:
  - {at: Not logged, messages: [{topic: sensors/cellar}]}
  - at: Answer
    payloads:
      - - {sensor: cellar, hour: "2026-01-01T11:00:00.000Z", average: 9, readings: 1}
        - {sensor: kitchen, hour: "2026-01-01T10:00:00.000Z", average: 21.5, readings: 2}
