# No server is used here. `make test-lake` runs this flow against real ones.
flow: flow.json
env:
  WORKER: one
  MQTT_URL: mqtt://127.0.0.1:1883
  LAKE_CATALOG_URI: http://127.0.0.1:8181
  LAKE_WAREHOUSE: s3://warehouse
  LAKE_PROPERTIES: prefix=warehouse
  S3_ENDPOINT: http://127.0.0.1:8333
  TRINO_URL: http://127.0.0.1:8080
  TRINO_CATALOG: lake
steps:
  - {from: Readings, msg: {topic: sensors/boiler, payload: {time: 1767225600000, temperature: 60}}}
  - {from: "GET /summary/:device", msg: {req: {params: {device: boiler}}}}
expect:
  - {at: Append, payloads: [{time: "2026-01-01T00:00:00.000Z", device: boiler, temperature: 60, worker: one}]}
  - {at: Answer, payloads: [[]]}
