flow: flow.json
steps:
  - press: start
  - press: start
expect:
  - at: report
    payloads:
      - {dataSource: requests, processed: 4, rows: 3, replaced: 0, unparseable: 0, processedWithError: 0, warnings: []}
      - {dataSource: requests, processed: 4, rows: 3, replaced: 3, unparseable: 0, processedWithError: 0, warnings: []}
  - at: hours
    payloads:
      - &hours
        - {hour: "01 09:00", path: /, hits: 2, bytes: 10000}
        - {hour: "01 10:00", path: /cart, hits: 1, bytes: 310}
        - {hour: "02 08:00", path: /, hits: 1, bytes: 5000}
      - *hours
