package jsonata_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/jsonata"
	"duckflow/runtime/jsonata/moment"
)

func benchmark(b *testing.B, data string, expressions [][2]string) {
	realm, input := newRealm(b, data)
	for _, named := range expressions {
		b.Run(named[0], func(b *testing.B) {
			e, err := jsonata.Compile(named[1], jsonata.Options{Realm: realm, Now: clock, Functions: map[string]jsonata.Function{
				"moment": {Arity: 4, Call: moment.NewLibrary(realm, clock).New},
			}})
			require.NoError(b, err)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Evaluate(input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSmall(b *testing.B) {
	benchmark(b, `{topic: "home/kitchen", payload: {t: 21.37, text: "12.5", items: [{p: 2, q: 3}, {p: 1.5, q: 4}, {p: 9, q: 1}]}}`, [][2]string{
		{"arithmetic", `payload.t * 9 / 5 + 32`},
		{"object", `{"room": $split(topic, "/")[1], "t": $round(payload.t, 1), "hot": payload.t > 25}`},
		{"text", `$uppercase(topic) & ": " & payload.t & " " & $number(payload.text)`},
		{"sum", `$sum(payload.items[q > 1].(p * q))`},
		{"regex", `$replace(topic, /^(\w+)\//, "$1-")`},
		{"moment", `$moment().tz("Europe/Paris").add(1, "d").format("YYYY-MM-DD HH:mm")`},
		{"time", `$now("[Y]-[M01]-[D01] [H01]:[m01]")`},
	})
}

func BenchmarkLarge(b *testing.B) {
	benchmark(b, `{payload: Array.from({length: 100000}, (_, i) => ({id: i, k: "k" + i % 100, v: i * 7919 % 1000 / 8}))}`, [][2]string{
		{"sum", `$sum(payload.v)`},
		{"filter", `payload[v > 60 and k != "k1"].id`},
		{"reshape", `payload.{"id": id, "twice": v * 2}`},
		{"map", `$map(payload, function($r){$r.v + 1})`},
		{"group", `payload{k: $average(v)}`},
		{"sort", `payload^(>v, id)`},
		{"distinct", `$distinct(payload.id)`},
		{"concatenate", `$reduce(payload, function($s, $r){$s & $r.k & ","}, "")`},
		{"append", `$reduce(payload, function($a, $r){$append($a, $r.id)}, [])`},
		{"string", `$string(payload)`},
	})
}
