package node

// HoldLimit is a service of the engine that replaces the default limit on the
// messages that one delay, trigger, switch, split, join, sort or batch node
// holds. It is Node-RED's nodeMessageBufferMaxLength.
type HoldLimit int
