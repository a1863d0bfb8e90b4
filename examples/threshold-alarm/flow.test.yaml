flow: flow.json
tests:
  - name: reports each crossing once
    steps:
      - {to: "Too hot?", payloads: [18, 31, 35, 29]}
    expect:
      - {at: Alarm, payloads: [normal, too hot, normal]}
  - name: the button sends a hot reading
    steps:
      - press: Hot reading
    expect:
      - {from: "Too hot?", output: 1, payloads: [35]}
      - {from: "Too hot?", output: 2, payloads: []}
