// Package sockettest runs flows whose nodes talk to real peers on loopback.
package sockettest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/link"
	"duckflow/runtime/engine"          //nolint:depguard // Only tests import this package.
	"duckflow/runtime/engine/flowtest" //nolint:depguard // Only tests import this package.
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Patience is how long a test waits for what must happen.
const Patience = time.Minute

// Flow is a running flow. Its nodes of type "gate" keep their messages as a
// backlog, until Open, and then pass them on.
type Flow struct {
	*flowtest.Flow
	// Held counts the messages that have reached a gate.
	Held atomic.Int64

	t       testing.TB
	open    bool
	waiting []func()
}

// Start runs a flow in real time, with nodes that listen only on loopback.
func Start(t testing.TB, types []node.Type, flowJSON string, services ...any) *Flow {
	f := &Flow{t: t}
	own := []node.Type{link.TLSType(), link.ProxyType(), {Name: "gate", New: f.newGate}}
	f.Flow = flowtest.Start(t, slices.Concat(types, common.Types(), own), flowJSON, func(o *engine.Options) {
		o.VirtualTime, o.Services = false, append([]any{link.Settings{SocketHost: "127.0.0.1"}}, services...)
	})
	t.Cleanup(f.Open)
	return f
}

func (f *Flow) newGate(h node.Host) (node.Node, error) {
	return node.ReceiverFunc(func(msg *message.Object) error {
		f.Held.Add(1)
		work := h.Begin()
		pass := func() { work.End(func() { h.Send(msg) }) }
		if f.open {
			pass()
		} else {
			f.waiting = append(f.waiting, pass)
		}
		return nil
	}), nil
}

// Open lets every message through the gates.
func (f *Flow) Open() {
	require.NoError(f.t, f.Engine.Do(context.Background(), func(*message.Realm) {
		for _, pass := range f.waiting {
			pass()
		}
		f.open, f.waiting = true, nil
	}))
}

// Until waits for a condition.
func (f *Flow) Until(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			require.FailNow(f.t, "waited in vain for "+what, f.Log())
		}
	}
}

// Await returns the next n arrivals at a sink, and any that came with them.
func (f *Flow) Await(id string, n int) (arrivals []flowtest.Arrival) {
	f.t.Helper()
	f.Until(fmt.Sprintf("%d messages at %s", n, id), func() bool {
		arrivals = append(arrivals, f.Take(id)...)
		return len(arrivals) >= n
	})
	return arrivals
}

// AwaitPayloads is Await, giving each payload as JSON.
func (f *Flow) AwaitPayloads(id string, n int) (payloads []string) {
	f.t.Helper()
	for _, a := range f.Await(id, n) {
		payloads = append(payloads, a.Payload)
	}
	return payloads
}

// AwaitStatus waits until a node's latest status has the given text.
func (f *Flow) AwaitStatus(id, text string) {
	f.t.Helper()
	f.Until("the status "+text, func() bool {
		shown := f.Statuses(id)
		return len(shown) > 0 && shown[len(shown)-1].Text == text
	})
}

// AwaitLog waits until text has been logged.
func (f *Flow) AwaitLog(text string) {
	f.t.Helper()
	f.Until("the log to say "+text, func() bool { return strings.Contains(f.Log(), text) })
}

// Listen returns a listener on loopback, and its port; 0 asks for any.
func Listen(t testing.TB, port int) (net.Listener, int) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	require.NoError(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(Patience)))
	return listener, listener.Addr().(*net.TCPAddr).Port
}

// Identity is a self-signed certificate for 127.0.0.1.
type Identity struct {
	Cert, Key string // PEM
	// Config presents the certificate, and trusts only it.
	Config *tls.Config
}

// NewIdentity makes an identity.
func NewIdentity(t testing.TB) Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(pair.Leaf)
	return Identity{string(certPEM), string(keyPEM), &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool}}
}

// Node returns a tls-config node, with the id "tls", that holds the identity.
func (i Identity) Node() string {
	return fmt.Sprintf(`{"id":"tls","type":"tls-config","credentials":{"certdata":%q,"keydata":%q,"cadata":%[1]q}}`, i.Cert, i.Key)
}
