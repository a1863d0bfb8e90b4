package mqtt

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkRepublish is mqtt in to mqtt out, with a broker that costs nothing.
func BenchmarkRepublish(b *testing.B) {
	s, _ := startScript(b, "", listening(`"topic":"t","wires":[["pub"]]`), publisher)
	s.expect("SUBSCRIBE t")
	var one bytes.Buffer
	require.NoError(b, publish(0, 0, "t", `{"sensor":"kitchen","value":21.5}`).Write(&one))
	stream := bytes.Repeat(one.Bytes(), b.N)
	b.ReportAllocs()
	b.ResetTimer()
	go func() { _, _ = s.conn.Write(stream) }()
	_, err := io.CopyN(io.Discard, s.conn, int64(len(stream)))
	require.NoError(b, err)
}
