// Package wholefile replaces a file whole or not at all, so that a failure never costs the one that was there.
package wholefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Check refuses a path that names something other than a regular file. To rename a file over
// /dev/null or /dev/stdout, as root may, would break the machine and deliver nothing.
func Check(path string) error {
	if info, err := os.Lstat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name one, and not a link, a directory or a device", path)
	}
	return nil
}

// Write leaves the mode 0600, whatever the file had. It calls fill only if the path passes Check, and its directory can be written.
func Write(path string, fill func(io.Writer) error) error {
	if err := Check(path); err != nil {
		return err
	}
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
