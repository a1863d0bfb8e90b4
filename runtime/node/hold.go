package node

// HoldLimit is a service of the engine that replaces the default limit on the
// messages that one delay, trigger, switch, split, join, sort or batch node
// holds. It is Node-RED's nodeMessageBufferMaxLength.
type HoldLimit int

// Overflow fails a message that a node had no room to hold. Unless it is
// caught, it is counted and logged as [Host.Refuse] does, not line by line.
type Overflow string

func (o Overflow) Error() string { return string(o) }

// Code is the error's code in a catch node's message.
func (Overflow) Code() string { return "TOO_MANY_PENDING" }
