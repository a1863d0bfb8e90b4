flow: flow.json
name: forwards readings in batches, and loads each once
schedules: true
steps:
  - {from: A reading, payloads: [{time: 1767225600000, device: boiler, temperature: 60}]}
  - wait: 10s
  - press: Catch up
  - {from: A reading, payloads: [{time: 1767225660000, device: boiler, temperature: 61.5}]}
  - wait: 10s
  - press: Catch up
expect:
  - at: Summary
    payloads:
      - [{device: boiler, readings: 1, highest: 60}]
      - [{device: boiler, readings: 2, highest: 61.5}]
