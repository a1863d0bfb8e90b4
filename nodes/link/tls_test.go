package link_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket/sockettest"
	"duckflow/runtime/node"
)

func load(t *testing.T, fields string) (config *tls.Config, log string) {
	user := node.Type{Name: "user", New: func(h node.Host) (_ node.Node, err error) {
		config, err = link.TLS(h, "tls")
		return config, err
	}}
	f := sockettest.Start(t, []node.Type{user}, `[{"id":"u","type":"user","wires":[]},{"id":"tls","type":"tls-config",`+fields+`}]`)
	return config, f.Log()
}

func TestTLSSources(t *testing.T) {
	identity := sockettest.NewIdentity(t)
	pair := identity.Config.Certificates[0]
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	windows := func(text string) string { return file("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")) }
	der, err := pkcs8.MarshalPrivateKey(pair.PrivateKey, []byte("pw"), nil)
	require.NoError(t, err)
	locked := fmt.Sprintf(`"certdata":%q,"keydata":%q`, identity.Cert, pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: der}))
	archive, err := pkcs12.Modern.Encode(pair.PrivateKey, pair.Leaf, nil, "pw")
	require.NoError(t, err)
	t.Setenv("CERT", identity.Cert)
	t.Setenv("KEY", identity.Key)

	for _, fields := range []string{
		fmt.Sprintf(`"cert":%q,"key":%q,"ca":%[1]q`, windows(identity.Cert)+" ", windows(identity.Key)),
		`"certType":"env","certEnv":"CERT","keyEnv":"KEY"`,
		`"credentials":{` + locked + `,"passphrase":"pw"}`,
		fmt.Sprintf(`"certType":"pfx","p12":%q,"credentials":{"passphrase":"pw"}`, file(string(archive))),
		`"certType":"pfx","credentials":{"passphrase":"pw","p12data":"` + base64.StdEncoding.EncodeToString(archive) + `"}`,
	} {
		config, log := load(t, fields)
		require.Empty(t, log)
		assert.Equal(t, pair.Certificate, config.Certificates[0].Certificate)
		assert.False(t, config.InsecureSkipVerify)
	}
	for fields, want := range map[string]string{
		`"credentials":{` + locked + `}`:    "check the passphrase",
		`"certType":"env","certEnv":"CERT"`: "must be given together",
		`"certType":"env","caEnv":"UNSET"`:  "UNSET is not set",
		`"credentials":{"cadata":"junk"}`:   "no certificate",
	} {
		config, log := load(t, fields)
		assert.Nil(t, config)
		assert.Contains(t, log, want)
	}
	config, _ := load(t, `"verifyservercert":false,"servername":" name ","alpnprotocol":"mqtt"`)
	assert.Equal(t, []any{true, "name", []string{"mqtt"}}, []any{config.InsecureSkipVerify, config.ServerName, config.NextProtos})
}
