flow: flow.json
name: merging again adds only the files that are new
steps:
  - press: export
  - press: merge
  - press: merge
  - press: export
  - press: merge
expect:
  - at: merged
    payloads:
      - &first [&boiler {point: boiler, celsius: 100, quality: null}, &chiller {point: chiller, celsius: 5, quality: good}]
      - *first
      - [*boiler, *boiler, *chiller, *chiller]
