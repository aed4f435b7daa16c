// Package wholefile replaces a file whole or not at all, so that a failure never costs the one that was there.
package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write leaves the mode 0600, whatever was at the path. It calls fill only if the directory can be written.
func Write(path string, fill func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
