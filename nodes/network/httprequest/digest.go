package httprequest

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"
)

var (
	challengeParameter = regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))`)
	quotedPair         = regexp.MustCompile(`\\(.)`)
	quoting            = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// answer returns the Authorization for the first digest challenge (RFC 7616)
// that it can meet, or "".
func (l login) answer(challenges []string, method, uri string) string {
	for _, challenge := range challenges {
		at := strings.Index(strings.ToLower(challenge), "digest ")
		if at < 0 {
			continue
		}
		asked := map[string]string{}
		for _, match := range challengeParameter.FindAllStringSubmatch(challenge[at:], -1) {
			if name := strings.ToLower(match[1]); asked[name] == "" {
				asked[name] = quotedPair.ReplaceAllString(match[2], "$1") + match[3]
			}
		}
		if authorization := l.meet(asked, method, uri, rand.Text()); authorization != "" {
			return authorization
		}
	}
	return ""
}

func (l login) meet(asked map[string]string, method, uri, ownNonce string) string {
	algorithm, session := strings.CutSuffix(strings.ToUpper(cmp.Or(asked["algorithm"], "MD5")), "-SESS")
	newHash := map[string]func() hash.Hash{"MD5": md5.New, "SHA-256": sha256.New, "SHA-512-256": sha512.New512_256}[algorithm]
	nonce := asked["nonce"]
	if newHash == nil || nonce == "" {
		return ""
	}
	sum := func(parts ...string) string {
		h := newHash()
		h.Write([]byte(strings.Join(parts, ":")))
		return hex.EncodeToString(h.Sum(nil))
	}
	secret := sum(l.User, asked["realm"], l.Password)
	if session {
		secret = sum(secret, nonce, ownNonce)
	}
	fields := fmt.Sprintf(`Digest username="%s", realm="%s", nonce="%s", uri="%s"`,
		quoting.Replace(l.User), quoting.Replace(asked["realm"]), quoting.Replace(nonce), quoting.Replace(uri))
	if slices.Contains(strings.Fields(strings.ReplaceAll(asked["qop"], ",", " ")), "auth") {
		fields += fmt.Sprintf(`, qop=auth, nc=00000001, cnonce="%s"`, ownNonce)
		nonce += ":00000001:" + ownNonce + ":auth"
	}
	fields += fmt.Sprintf(`, response="%s"`, sum(secret, nonce, sum(method, uri)))
	if asked["algorithm"] != "" {
		fields += ", algorithm=" + asked["algorithm"]
	}
	if opaque, given := asked["opaque"]; given {
		fields += fmt.Sprintf(`, opaque="%s"`, quoting.Replace(opaque))
	}
	return fields
}
