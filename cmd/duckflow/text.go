package main

import (
	"encoding/json"
	"io"
	"os"

	"duckflow/runtime/format/charset"
)

// readText reads a file or, for -, standard input.
func readText(path string) (text []byte, err error) {
	if path == "-" {
		text, err = io.ReadAll(os.Stdin)
	} else {
		text, err = os.ReadFile(path)
	}
	return charset.WithoutBOM(text), err
}

func printJSON(out io.Writer, v any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
