package function

import (
	"errors"

	"duckflow/runtime/message"
)

// invokeMatcher calls a method that runs a regular expression.
func invokeMatcher(realm *message.Realm, this message.Value, method string, args ...message.Value) (message.Value, error) {
	result, err := realm.Invoke(this, method, args...)
	if err != nil {
		if text, timedOut := message.RewordMatchTimeout(err.Error()); timedOut {
			return nil, errors.New(text)
		}
	}
	return result, err
}
