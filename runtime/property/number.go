package property

import "duckflow/runtime/message"

// Number is a setting that dialogs save as a number or as text. Text that is
// not a number is NaN rather than an error, since the field may be unused.
type Number string

// Float converts the setting as JavaScript's Number does, so "" is 0.
func (n Number) Float() float64 { return message.String(string(n)).ToFloat() }

// Leading converts the setting as parseFloat does, so "5%" is 5 and "" is NaN.
func (n Number) Leading() float64 { return message.ParseFloat(message.String(string(n))) }
