package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"strings"
)

// maxUnpacked bounds the search of a tarball for its manifest.
const maxUnpacked = 1 << 30

// NameOf returns the name of the node package in a folder, or "".
func NameOf(dir string) string {
	if p := readPackage(dir); p != nil {
		return p.Name
	}
	return ""
}

// NameIn returns the name of the package in a tarball, or "". As for npm, the last manifest counts.
func NameIn(tarball []byte) string {
	unpacked, err := gzip.NewReader(bytes.NewReader(tarball))
	if err != nil {
		return ""
	}
	var manifest struct{ Name string }
	for files := tar.NewReader(io.LimitReader(unpacked, maxUnpacked)); ; {
		header, err := files.Next()
		if err == io.EOF {
			return manifest.Name
		} else if err != nil {
			return ""
		}
		if _, name, _ := strings.Cut(header.Name, "/"); name == "package.json" && json.NewDecoder(io.LimitReader(files, 1<<20)).Decode(&manifest) != nil {
			return ""
		}
	}
}
