package express

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"duckflow/runtime/message"
)

// SetCookie sets a cookie with Express's options; a null value clears it.
func (s *Response) SetCookie(name string, value, options message.Value) error {
	option := func(key string) message.Value {
		if o, ok := message.AsObject(options); ok {
			return message.Get(o, key)
		}
		return message.Undefined
	}
	text, err := cookieText(value)
	if err != nil {
		return err
	}
	cookie := http.Cookie{
		Name: name, Value: text, Path: textOr(option("path"), "/"), Domain: textOr(option("domain"), ""),
		HttpOnly: option("httpOnly").ToBoolean(), Secure: option("secure").ToBoolean(), Partitioned: option("partitioned").ToBoolean(),
	}
	if encode := option("encode"); message.IsUndefined(encode) || encode.ToBoolean() {
		cookie.Value = EscapeComponent(text)
	}
	switch strings.ToLower(option("sameSite").String()) {
	case "true", "strict":
		cookie.SameSite = http.SameSiteStrictMode
	case "lax":
		cookie.SameSite = http.SameSiteLaxMode
	case "none":
		cookie.SameSite = http.SameSiteNoneMode
	}
	cookie.Expires, _ = message.AsTime(option("expires"))
	if age := option("maxAge"); message.KindOf(value) == message.KindNull {
		cookie.Expires = time.Unix(0, 0)
	} else if !message.IsNullish(age) {
		cookie.MaxAge = int(age.ToInteger() / 1000)
		cookie.Expires = time.Now().Add(time.Duration(age.ToInteger()) * time.Millisecond)
	}
	if err := cookie.Valid(); err != nil {
		return fmt.Errorf("cookie %q: %w", name, err)
	}
	return s.appendHeader("Set-Cookie", cookie.String())
}

func cookieText(value message.Value) (string, error) {
	if _, isObject := value.(*message.Object); !isObject {
		return textOr(value, ""), nil
	}
	text, err := message.ToJSON(value)
	return "j:" + text, err
}
