package globals_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/js/globals"
	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

func newRealm() *message.Realm {
	realm := message.NewRealm()
	globals.Install(native.NewKit(realm), time.Now, 1<<30)
	return realm
}

// outcome is the code's value as JSON, or the name and code of what it throws.
func outcome(t *testing.T, realm *message.Realm, code string) string {
	t.Helper()
	run, err := realm.VM().RunString(`code => {
		try { return String(JSON.stringify(eval(code))) } catch (e) { return ("throws " + e.name + " " + (typeof e.code == "string" ? e.code : "")).trim() }
	}`)
	require.NoError(t, err)
	result, err := realm.Apply(run.(*message.Object), message.Undefined, []message.Value{message.String(code)})
	require.NoError(t, err)
	return result.String()
}

// Each line in testdata is code and, after //=>, its outcome in Node.js 24.
func TestAgreesWithNode(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			realm := newRealm()
			for line := range strings.Lines(string(text)) {
				code, want, _ := strings.Cut(strings.TrimSpace(line), " //=> ")
				if got := outcome(t, realm, code); got != want {
					t.Errorf("%s\n got %s\nwant %s", code, got, want)
				}
			}
		})
	}
}

func TestGuardsRefuseWhatWouldKillTheProcess(t *testing.T) {
	realm := newRealm()
	for _, code := range []string{
		`new ArrayBuffer(2**40)`, `new Float64Array(2**33)`, `new Uint8Array({length: 2**40})`, `Uint8Array.from({length: 2**40})`,
		`new ArrayBuffer(1).transfer(2**40)`, `new (new Uint8Array(1).constructor)(2**40)`, `Buffer.concat([Buffer.alloc(1)], 2**40)`,
		`Buffer.alloc(2**40)`, `Buffer.from({length: 2**40})`, `"x".repeat(2**40)`, `"x".padEnd(2**40)`,
		`Array.from({length: 4e9})`, `a = []; a.length = 4e9; a.fill(0)`, `a = []; a[4e9] = 1; a.join()`, `a = []; a[4e9] = 1; a.toSorted()`,
		`a = []; a[4e9] = 1; JSON.stringify(a)`, `Array(1e6).join("x".repeat(1e6))`, `Math.max.apply(null, {length: 4e9})`,
		`a = []; a.push(a); a.flat(Infinity)`, `a = []; for (i = 0; i < 2e4; i++) a = [a]; String(a)`,
		`a = []; for (i = 0; i < 2e4; i++) a = [a]; JSON.stringify(a, (k, v) => v)`,
		`a = []; for (i = 0; i < 2e4; i++) a = [a]; util.isDeepStrictEqual(a, [a])`,
	} {
		assert.Contains(t, outcome(t, realm, code), "throws RangeError", code)
	}
	assert.Contains(t, outcome(t, realm, `JSON.parse("[".repeat(1e6))`), "throws")
	assert.Equal(t, `"1,2"`, outcome(t, realm, `[1, [2]].join()`))
}

func TestBigIntIsPrintedWhole(t *testing.T) {
	realm := newRealm()
	assert.Equal(t, `"[18446744073709551616]"`, outcome(t, realm, `JSON.stringify([2n ** 64n])`))
	assert.Equal(t, `"[18446744073709551616]"`, outcome(t, realm, `JSON.stringify([2n ** 64n], (k, v) => v)`))
}

func TestRowsActAsPlainObjects(t *testing.T) {
	realm := newRealm()
	for code, want := range map[string]string{
		`({...row, c: 3})`:                       `{"a":1,"b":"x","c":3}`,
		`Object.assign(row, {a: 2}, {c: row.b})`: `{"a":2,"b":"x","c":"x"}`,
		`Object.entries(Object.seal(row))`:       `[["a",1],["b","x"]]`,
		`JSON.stringify(row, ["b"])`:             `"{\"b\":\"x\"}"`,
		`util.inspect([row])`:                    `"[ { a: 1, b: 'x' } ]"`,
		`copy = structuredClone(Object.freeze(row)); copy.a = row.a = row.c = 5; delete row.b; [row, copy, Object.isFrozen(row)]`: `[{"a":1,"b":"x"},{"a":5,"b":"x"},true]`,
	} {
		row := realm.NewRow(message.NewColumns([]string{"a", "b"}), []message.Value{message.Int(1), message.String("x")})
		require.NoError(t, realm.VM().Set("row", row))
		assert.Equal(t, want, outcome(t, realm, code), code)
	}
}

func TestBuffersMadeInGoHaveMethods(t *testing.T) {
	assert.Equal(t, "hi", newRealm().NewBuffer([]byte("hi")).String())
}

func BenchmarkInstall(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		newRealm()
	}
}
