package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
)

func openFile(path string, db *duck.Database, config duck.Config) error {
	var failure string
	if duck.OpenExt(path, db, config, &failure) == duck.StateError {
		failure, _, _ = strings.Cut(failure, "\nThis error signals an assertion failure") // and gives a stack trace
		return &Error{Type: duck.ErrorTypeErrorIO, Message: failure}
	}
	return nil
}

func replayFailed(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Failure while replaying WAL")
}

// openRecovering gets past two states that a crash leaves and DuckDB refuses.
func (in *instance) openRecovering(options Options, config duck.Config) error {
	err := openFile(in.path, &in.db, config)
	if !replayFailed(err) {
		return err
	}
	log := in.path + ".wal"
	if in.readOnly {
		return fmt.Errorf("%w\nThe log can be recovered only when the database is not read-only", err)
	}
	if cut, _ := trimZeros(log); cut > 0 {
		if options.Logger != nil {
			options.Logger.Warn("the end of the database's log never reached the disk, so it is cut off", "file", log, "bytes", cut)
		}
		err = openFile(in.path, &in.db, config)
	}
	if replayFailed(err) && strings.Contains(err.Error(), "no default database set") {
		if err = replayAttached(in.path, config); err == nil {
			err = openFile(in.path, &in.db, config)
		}
	}
	if replayFailed(err) {
		return fmt.Errorf("%w\nThe log is kept. To go on without the commits since the last checkpoint, move %s away", err, log)
	}
	return err
}

// trimZeros cuts off the zeros that a power cut leaves when a file has grown but
// its data is not yet written. DuckDB takes a log that ends early for a commit
// that never finished, but zeros for corruption. No whole entry ends in one.
func trimZeros(path string) (cut int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	end := size
	for buffer, data := make([]byte, 64<<10), 0; err == nil && end > 0 && data == 0; {
		block := buffer[:min(end, int64(len(buffer)))]
		start := end - int64(len(block))
		_, err = file.ReadAt(block, start)
		data = len(bytes.TrimRight(block, "\x00"))
		end = start + int64(data)
	}
	if err != nil || end == size {
		return 0, err
	}
	return size - end, errors.Join(file.Truncate(end), file.Sync())
}

// replayAttached checkpoints a file as the guest of another database. DuckDB 1.5
// cannot replay an ALTER of a table with a default such as now() in the main one.
func replayAttached(path string, config duck.Config) error {
	host := &instance{path: Memory}
	defer host.close()
	if err := openFile(Memory, &host.db, config); err != nil {
		return err
	}
	c, err := host.connect(nil)
	if err == nil {
		// Closing checkpoints. The name stays the default one, which the log may use.
		_, err = c.run(context.Background(), "ATTACH "+sqltext.Quote(path), nil, nil)
	}
	return err
}
