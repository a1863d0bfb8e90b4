package node

// HoldLimit, as one of an engine's services, replaces the default limit on the
// messages that one delay, trigger, switch, split, join, sort or batch node
// holds. It is Node-RED's nodeMessageBufferMaxLength.
type HoldLimit int
