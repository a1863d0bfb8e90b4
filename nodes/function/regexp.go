package function

import (
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"

	"duckflow/runtime/message"
)

// invokeMatcher calls a method that runs a regular expression. goja reports an
// expression that ran out of time as not matching, which would misroute data.
func invokeMatcher(realm *message.Realm, o *message.Object, method string, args ...message.Value) (message.Value, error) {
	start := time.Now()
	result, err := realm.Invoke(o, method, args...)
	if limit := regexp2.DefaultMatchTimeout; time.Since(start) >= limit {
		return nil, fmt.Errorf("the regular expression ran for more than %v", limit)
	}
	return result, err
}
