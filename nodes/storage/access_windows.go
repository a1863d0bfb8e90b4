package storage

import "io/fs"

// restoreAccess has nothing to do: a new file inherits its directory's access list.
func restoreAccess(string, fs.FileInfo) {}
