package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"duckflow/runtime/storage/settings"
)

// newTLSConfig returns nil if the https setting is absent.
func newTLSConfig(s *settings.Settings, log *slog.Logger) (*tls.Config, error) {
	options := s.HTTPS
	if options == nil {
		return nil, nil
	}
	certificate, err := keyPair(s)
	if err != nil {
		return nil, err
	}
	renewing := &renewal{settings: s, log: log, certificate: certificate, loaded: time.Now()}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: renewing.current}
	if options.MinVersion == "TLSv1.3" {
		config.MinVersion = tls.VersionTLS13
	}
	if options.RequestCert && (options.RejectUnauthorized == nil || *options.RejectUnauthorized) {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM([]byte(strings.Join(options.CA, "\n"))) {
			return nil, errors.New("requestCert needs the clients' authority in ca")
		}
	}
	return config, nil
}

func keyPair(s *settings.Settings) (*tls.Certificate, error) {
	if s.HTTPS == nil {
		return nil, errors.New("the https setting is gone")
	}
	// As in Node.js, ca may hold the rest of the server's own chain.
	chain := s.HTTPS.Cert
	if !s.HTTPS.RequestCert {
		chain += "\n" + strings.Join(s.HTTPS.CA, "\n")
	}
	certificate, err := tls.X509KeyPair([]byte(chain), []byte(s.HTTPS.Key))
	return &certificate, err
}

// renewal reads the certificate again every httpsRefreshInterval hours.
type renewal struct {
	settings *settings.Settings
	log      *slog.Logger

	mu          sync.Mutex
	certificate *tls.Certificate
	loaded      time.Time
}

func (r *renewal) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if hours := r.settings.HTTPSRefreshInterval; hours > 0 && time.Since(r.loaded).Hours() > hours {
		r.loaded = time.Now()
		if err := r.reload(); err != nil {
			r.log.Error("the certificate could not be refreshed, so the old one stays", "error", err)
		}
	}
	return r.certificate, nil
}

func (r *renewal) reload() error {
	fresh, err := settings.Load(settings.Source{File: r.settings.Source.File, Defines: r.settings.Source.Defines})
	if err != nil {
		return err
	}
	certificate, err := keyPair(fresh)
	if err == nil {
		r.certificate = certificate
	}
	return err
}
