package node

// Offline is a service that `duckflow test` gives. A node that reaches other machines with only some of its settings,
// and so is not [Type.Network], must then reach none. It names a directory, not yet made, that is removed after the test.
type Offline string
