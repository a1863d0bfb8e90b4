package link

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// TLSType is the tls-config node.
func TLSType() node.Type {
	return node.Type{Name: "tls-config", Config: true, Network: true, New: newTLS, Credentials: []node.Credential{
		{Name: "certdata"}, {Name: "keydata"}, {Name: "cadata"}, {Name: "p12data"}, {Name: "passphrase", Password: true},
	}}
}

// TLS returns the caller's own copy of the configuration of the tls-config node
// with the given id, for a client or a server. An empty id gives nil.
func TLS(h node.Host, id string) (*tls.Config, error) {
	if id == "" {
		return nil, nil
	}
	config, err := node.ConfigNode[*tls.Config](h, id)
	return config.Clone(), err
}

type tlsSettings struct {
	CertType   string `json:"certType"`
	Cert       string `json:"cert"`
	Key        string `json:"key"`
	CA         string `json:"ca"`
	P12        string `json:"p12"`
	CertEnv    string `json:"certEnv"`
	KeyEnv     string `json:"keyEnv"`
	CAEnv      string `json:"caEnv"`
	ServerName string `json:"servername"`
	ALPN       string `json:"alpnprotocol"`
	Verify     bool   `json:"verifyservercert"`
}

// keyMaterial is PEM text, and a PKCS #12 archive in base64.
type keyMaterial struct {
	Cert       string `json:"certdata"`
	Key        string `json:"keydata"`
	CA         string `json:"cadata"`
	P12        string `json:"p12data"`
	Passphrase string `json:"passphrase"`
}

func newTLS(h node.Host) (node.Node, error) {
	saved := tlsSettings{Verify: true}
	var keys keyMaterial
	if err := errors.Join(h.Decode(&saved), h.Credentials(&keys)); err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: strings.TrimSpace(saved.ServerName), InsecureSkipVerify: !saved.Verify}
	if protocol := strings.TrimSpace(saved.ALPN); protocol != "" {
		config.NextProtos = []string{protocol}
	}
	var err error
	switch {
	case saved.CertType == "pfx":
		return config, keys.applyArchive(config, strings.TrimSpace(saved.P12))
	case saved.CertType == "env":
		err = keys.load(saved.CertEnv, saved.KeyEnv, saved.CAEnv, func(name string) ([]byte, error) {
			if text := property.Env(h, name).String(); text != "" {
				return []byte(text), nil
			}
			return nil, fmt.Errorf("the environment variable %s is not set", name)
		})
	case strings.TrimSpace(saved.Cert+saved.Key+saved.CA) != "":
		err = keys.load(saved.Cert, saved.Key, saved.CA, os.ReadFile)
	}
	if err != nil {
		return nil, err
	}
	return config, keys.applyPEM(config)
}

// load replaces what was uploaded with what the three names stand for.
func (k *keyMaterial) load(cert, key, ca string, read func(string) ([]byte, error)) error {
	k.Cert, k.Key, k.CA = cert, key, ca
	for _, field := range []*string{&k.Cert, &k.Key, &k.CA} {
		if *field = strings.TrimSpace(*field); *field != "" {
			text, err := read(*field)
			if err != nil {
				return err
			}
			*field = string(text)
		}
	}
	return nil
}

func pemBytes(text string) []byte { return []byte(strings.TrimPrefix(text, "\ufeff")) }

func (k *keyMaterial) applyPEM(config *tls.Config) error {
	if k.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pemBytes(k.CA)) {
			return errors.New("the CA holds no certificate in PEM form")
		}
	}
	if (k.Cert == "") != (k.Key == "") {
		return errors.New("a certificate and its key must be given together")
	}
	if k.Cert == "" {
		return nil
	}
	key, err := decryptKey(pemBytes(k.Key), []byte(k.Passphrase))
	if err != nil {
		return fmt.Errorf("cannot decrypt the private key; check the passphrase: %w", err)
	}
	pair, err := tls.X509KeyPair(pemBytes(k.Cert), key)
	config.Certificates = []tls.Certificate{pair}
	return err
}

// decryptKey returns text as it is unless it holds an encrypted key.
func decryptKey(text, passphrase []byte) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY":
			key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, passphrase)
			if err != nil {
				return nil, err
			}
			der, err := x509.MarshalPKCS8PrivateKey(key)
			return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
		case block.Headers["DEK-Info"] != "":
			der, err := x509.DecryptPEMBlock(block, passphrase) //nolint:staticcheck // Users still have keys in OpenSSL's old form.
			return pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: der}), err
		}
	}
	return text, nil
}

func (k *keyMaterial) applyArchive(config *tls.Config, path string) error {
	archive, err := base64.StdEncoding.DecodeString(k.P12)
	if path != "" {
		archive, err = os.ReadFile(path)
	}
	if err != nil || len(archive) == 0 {
		return err
	}
	key, leaf, authorities, err := pkcs12.DecodeChain(archive, k.Passphrase)
	if err != nil {
		return err
	}
	pair := tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf}
	// As in Node.js, the archive's authorities are trusted beside the system's.
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		return err
	}
	for _, authority := range authorities {
		pair.Certificate = append(pair.Certificate, authority.Raw)
		config.RootCAs.AddCert(authority)
	}
	config.Certificates = []tls.Certificate{pair}
	return nil
}
