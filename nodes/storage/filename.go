package storage

import (
	"path/filepath"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// fileConfig is what the dialogs of file and file in share.
type fileConfig struct {
	Filename     string `json:"filename"`
	FilenameType string `json:"filenameType"`
	Encoding     string `json:"encoding"`
}

// filename works out which file a message is for.
type filename struct {
	host      node.Host
	get       property.Getter
	directory string
}

func newFilename(h node.Host, config fileConfig) (filename, error) {
	kind, text := config.FilenameType, config.Filename
	// Before the name had a type, an empty one meant msg.filename.
	if kind == "" && text == "" {
		kind, text = "msg", "filename"
	}
	get, err := property.Compile(h, kind, text)
	return filename{h, get, string(node.Shared[WorkingDirectory](h, nil))}, err
}

// of returns "", having warned, if msg yields no name.
func (f filename) of(msg *message.Object) (string, error) {
	v, err := f.get(msg)
	if err != nil {
		return "", err
	}
	if message.IsNullish(v) || v.String() == "" {
		f.host.Logger().Warn("No filename specified")
		return "", nil
	}
	return v.String(), nil
}

func (f filename) path(name string) string {
	if f.directory == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.directory, name)
}
