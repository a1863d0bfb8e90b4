flow: flow.json
name: a CSV file becomes a Parquet file, in Celsius
steps:
  - press: start
expect:
  - at: warmest
    payloads:
      - [{station: "O'Brien's field", warmest: 20}, {station: harbour, warmest: 21.6}, {station: ridge, warmest: 17.3}]
  - {at: written, payloads: [[{Count: 144}]]}
