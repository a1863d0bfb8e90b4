package xml

import (
	"fmt"

	"duckflow/runtime/message"
)

// syntaxError says where a text stops being XML. Lines count from 0; column
// and position count the characters read, char included.
type syntaxError struct {
	problem, char          string
	position, line, column int
	closeTag, openTag      string // if they do not match
}

func (e *syntaxError) Error() string {
	return fmt.Sprintf("%s at line %d, column %d of the XML", e.problem, e.line+1, e.column)
}

// thrown lets a catch node see the place as msg.error.cause.
func (e *syntaxError) thrown(realm *message.Realm) error {
	cause, value := realm.NewObject(), realm.NewObject()
	message.Set(cause, "position", message.Int(e.position))
	message.Set(cause, "line", message.Int(e.line))
	message.Set(cause, "column", message.Int(e.column))
	if message.Set(cause, "char", message.String(e.char)); e.openTag != "" {
		message.Set(cause, "closeTag", message.String(e.closeTag))
		message.Set(cause, "openTag", message.String(e.openTag))
	}
	message.Set(value, "cause", cause)
	return &message.Thrown{Value: value, Text: "Error: " + e.Error()}
}
