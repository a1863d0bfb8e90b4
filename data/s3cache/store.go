package s3cache

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// Store says where objects are and who asks for them. Nothing else is consulted:
// no environment variable, profile or metadata service.
type Store struct {
	// Endpoint is a URL, or a host that speaks HTTPS. Empty means AWS in Region.
	Endpoint string
	// Region defaults to us-east-1.
	Region string
	// With no KeyID, requests are anonymous.
	KeyID, Secret, SessionToken string
	// VirtualHost puts the bucket in Endpoint's host name rather than in the path.
	VirtualHost bool
	// Immutable promises that no object is ever overwritten, so a copy is used without asking the store.
	Immutable bool
}

// IsURL reports whether path names an S3 object.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && (scheme == "s3" || scheme == "s3a" || scheme == "s3n")
}

func (s Store) region() string { return cmp.Or(s.Region, "us-east-1") }

// address is the HTTP URL of an s3:// URL, whose key is not percent-encoded.
func (s Store) address(object string) (*url.URL, error) {
	_, rest, _ := strings.Cut(object, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if !IsURL(object) || bucket == "" || key == "" || httpbinding.EscapePath(bucket, true) != bucket {
		return nil, fmt.Errorf("%q is not of the form s3://bucket/key", object)
	}
	endpoint, virtual := s.Endpoint, s.VirtualHost
	if endpoint == "" {
		// AWS's certificate does not cover a bucket with dots in its name.
		endpoint, virtual = "s3."+s.region()+".amazonaws.com", !strings.Contains(bucket, ".")
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil {
		return nil, fmt.Errorf("S3 endpoint: %w", err)
	}
	if virtual {
		u.Host = bucket + "." + u.Host
	} else {
		key = bucket + "/" + key
	}
	u.Path = strings.TrimSuffix(u.Path, "/") + "/" + key
	u.RawPath = httpbinding.EscapePath(u.Path, false)
	return u, nil
}

// emptyHash is the SHA-256 of a request without a body.
const emptyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

func (s Store) request(ctx context.Context, address *url.URL, etag string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	return request, s.sign(request, emptyHash)
}

func (s Store) sign(request *http.Request, bodyHash string) error {
	if s.KeyID == "" {
		return nil
	}
	request.Header.Set("X-Amz-Content-Sha256", bodyHash)
	who := aws.Credentials{AccessKeyID: s.KeyID, SecretAccessKey: s.Secret, SessionToken: s.SessionToken}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(request.Context(), who, request, bodyHash, "s3", s.region(), time.Now())
}

// refusal is an answer other than the object.
type refusal struct {
	status        int
	Code, Message string
}

func refusalOf(response *http.Response) *refusal {
	r := &refusal{status: response.StatusCode}
	_ = xml.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(r) // The status alone will do.
	if region := response.Header.Get("X-Amz-Bucket-Region"); region != "" {
		r.Message += " (the bucket is in " + region + ")"
	}
	return r
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("S3 answered %d %s %s", r.status, cmp.Or(r.Code, http.StatusText(r.status)), r.Message))
}

func (r *refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound ||
		target == fs.ErrExist && (r.status == http.StatusPreconditionFailed || r.Code == "ConditionalRequestConflict")
}

func (r *refusal) temporary() bool { return r.status >= 500 || r.status == http.StatusTooManyRequests }
