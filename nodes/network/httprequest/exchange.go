package httprequest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

const (
	maxRedirects = 21
	// maxSkipped is how much of an unwanted body is read to keep its connection.
	maxSkipped = 64 << 10
)

// secretHeader matches the names of the headers that stay with the first site.
var secretHeader = regexp.MustCompile(`(?i)^host$|auth|token|key|secret|session|password|credential|signature`)

// request holds no JavaScript value, so that it can leave the loop.
type request struct {
	method    string
	url       *url.URL
	headers   headers
	cookies   []*http.Cookie
	body      []byte
	digest    *login
	follow    bool
	timeout   time.Duration
	maxSize   int64
	transport http.RoundTripper
}

type response struct {
	*http.Response
	body      []byte
	redirects []http.Header
}

// do makes the request, with its redirects and digest challenge. It works on a copy.
func (r request) do(ctx context.Context) (*response, *failure) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	answer, err := r.pursue(ctx)
	switch {
	case err == nil:
		return answer, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, &failure{timedOut, fmt.Sprintf("Timeout awaiting 'request' for %dms", r.timeout.Milliseconds())}
	}
	return nil, describe(err)
}

func (r *request) pursue(ctx context.Context) (*response, error) {
	answer := &response{}
	var jar *cookiejar.Jar
	for challenged := false; ; {
		got, err := r.send(ctx)
		if err != nil {
			return nil, err
		}
		from, authorization := r.url, ""
		if got.StatusCode == http.StatusUnauthorized && r.digest != nil && !challenged {
			authorization = r.digest.answer(got.Header.Values("Www-Authenticate"), r.method, r.url.RequestURI())
		}
		if challenged = authorization != ""; !challenged && (!r.follow || !isRedirect(got)) {
			answer.Response = got
			answer.body, err = r.read(got)
			return answer, errors.Join(err, got.Body.Close())
		}
		_, _ = io.CopyN(io.Discard, got.Body, maxSkipped)
		_ = got.Body.Close()
		if challenged {
			r.headers.set("Authorization", authorization)
		} else if answer.redirects = append(answer.redirects, got.Header); len(answer.redirects) > maxRedirects {
			return nil, &failure{tooManyRedirects, fmt.Sprintf("Redirected %d times. Aborting.", maxRedirects)}
		} else if err := r.redirect(got); err != nil {
			return nil, err
		}
		if jar == nil {
			jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
			jar.SetCookies(from, r.cookies)
		}
		jar.SetCookies(from, got.Cookies())
		r.cookies = jar.Cookies(r.url)
	}
}

func isRedirect(r *http.Response) bool {
	return slices.Contains([]int{300, 301, 302, 303, 304, 307, 308}, r.StatusCode) && r.Header.Get("Location") != ""
}

// redirect changes the method only for 303, as Node-RED does.
func (r *request) redirect(got *http.Response) error {
	to, err := resolve(r.url, got.Header.Get("Location"))
	if err != nil {
		return &failure{"ERR_INVALID_URL", err.Error()}
	}
	if got.StatusCode == http.StatusSeeOther && r.method != http.MethodGet && r.method != http.MethodHead {
		r.method, r.body = http.MethodGet, nil
	}
	if r.digest != nil {
		r.headers.set("Authorization") // An answer to a challenge is for one URL.
	}
	if !sameSite(r.url, to) {
		r.digest, r.headers = nil, slices.DeleteFunc(r.headers, func(h header) bool { return secretHeader.MatchString(h.name) })
	}
	r.url = to
	return nil
}

func (r *request) send(ctx context.Context) (*http.Response, error) {
	out := (&http.Request{Method: r.method, URL: r.url, Header: http.Header{"User-Agent": {"duckflow"}}}).WithContext(ctx)
	if body := r.body; len(body) > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
		out.ContentLength = int64(len(body))
	}
	for _, h := range r.headers {
		switch name := http.CanonicalHeaderKey(h.name); name {
		case "Host":
			out.Host = h.values[0]
		case "Content-Length", "Transfer-Encoding": // They follow from the body.
		case "User-Agent", "Connection":
			out.Header[name] = h.values
		default:
			out.Header[h.name] = h.values // Some servers insist on a spelling.
		}
	}
	if len(r.cookies) > 0 {
		out.Header.Set("Cookie", cookieHeader(r.cookies))
	}
	return r.transport.RoundTrip(out)
}

func (r *request) read(got *http.Response) ([]byte, error) {
	if got.Body == http.NoBody {
		return []byte{}, nil
	}
	if got.ContentLength <= r.maxSize {
		body, err := io.ReadAll(io.LimitReader(got.Body, r.maxSize+1))
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, &failure{"ECONNRESET", cutShort}
		} else if int64(len(body)) <= r.maxSize {
			return body, err
		}
	}
	return nil, &failure{"ERR_RESPONSE_TOO_LARGE", fmt.Sprintf("the response is larger than httpRequestMaxSize, %d bytes", r.maxSize)}
}

// cookieHeader leaves values as they are, which net/http would not.
func cookieHeader(cookies []*http.Cookie) string {
	pairs := make([]string, len(cookies))
	for i, c := range cookies {
		if pairs[i] = c.Name + "=" + c.Value; c.Quoted {
			pairs[i] = c.Name + `="` + c.Value + `"`
		}
	}
	return strings.Join(pairs, "; ")
}

// cookiePairs iterates over the name=value parts of a Cookie or Set-Cookie header.
func cookiePairs(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for part := range strings.SplitSeq(text, ";") {
			if name, value, found := strings.Cut(part, "="); found && !yield(strings.TrimSpace(name), strings.TrimSpace(value)) {
				return
			}
		}
	}
}
