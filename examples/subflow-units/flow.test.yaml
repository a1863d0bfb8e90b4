flow: flow.json
name: each instance has its own settings
steps:
  - press: 100 °C
expect:
  - {at: °F, payloads: [212]}
  - {at: K, payloads: [373.15]}
