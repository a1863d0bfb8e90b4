package httprequest

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
)

const (
	timedOut         = "ETIMEDOUT"
	tooManyRedirects = "ERR_TOO_MANY_REDIRECTS"
	cutShort         = "The server aborted pending request"
)

// failure is a request that got no response. Its code is the one that Node.js
// gives, which flows test msg.statusCode for.
type failure struct{ code, text string }

func (f *failure) Code() string { return f.code }

func (f *failure) Error() string {
	switch {
	case f.code == timedOut:
		return "TimeoutError: " + f.text
	case f.code == tooManyRedirects:
		return "MaxRedirectsError: " + f.text
	case f.text == cutShort:
		return "ReadError: " + f.text
	}
	return "RequestError: " + f.text
}

var errnoNames = map[syscall.Errno]string{
	syscall.ECONNREFUSED: "ECONNREFUSED", syscall.ECONNRESET: "ECONNRESET", syscall.ECONNABORTED: "ECONNABORTED",
	syscall.EHOSTUNREACH: "EHOSTUNREACH", syscall.ENETUNREACH: "ENETUNREACH", syscall.EADDRNOTAVAIL: "EADDRNOTAVAIL",
	syscall.EPIPE: "EPIPE", syscall.EACCES: "EACCES", syscall.EMFILE: "EMFILE", syscall.ETIMEDOUT: timedOut,
}

func describe(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return &failure{"ENOTFOUND", "getaddrinfo ENOTFOUND " + lookup.Name}
		}
		return &failure{"EAI_AGAIN", "getaddrinfo EAI_AGAIN " + lookup.Name}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	if op, ok := errors.AsType[*net.OpError](err); ok && errnoNames[errno] != "" {
		if inner, ok := op.Err.(*net.OpError); ok { //nolint:errorlint // A proxy's failure wraps the dial's directly.
			op = inner
		}
		if code := errnoNames[errno]; op.Op == "dial" {
			return &failure{code, fmt.Sprintf("connect %s %v", code, op.Addr)}
		}
		return &failure{errnoNames[errno], op.Op + " " + errnoNames[errno]}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &failure{"ECONNRESET", "socket hang up"}
	}
	return &failure{certificateCode(err), err.Error()}
}

func certificateCode(err error) string {
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		if unknown.Cert.Issuer.String() == unknown.Cert.Subject.String() {
			return "DEPTH_ZERO_SELF_SIGNED_CERT"
		}
		return "UNABLE_TO_VERIFY_LEAF_SIGNATURE"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "ERR_TLS_CERT_ALTNAME_INVALID"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "CERT_HAS_EXPIRED"
	}
	return "ERR_GOT_REQUEST_ERROR"
}
