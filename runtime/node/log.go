package node

import "log/slog"

// LogValue prints a node as its label, while a log handler can still tell which node it is.
func (i Info) LogValue() slog.Value { return slog.StringValue(i.Label()) }
