flow: flow.json
name: a query finds its row, and the row group is remembered
steps:
  - press: create
  - press: ask
expect:
  - {at: found, payloads: [[{rowid: 50001, reading: 50000, city: Dawson Creek}]]}
  - {at: slices, payloads: [[{clause: "city = 'Dawson Creek'", row_groups: [[4]]}]]}
