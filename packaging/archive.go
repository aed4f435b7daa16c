package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"testing/fstest"
	"time"
)

// under moves files into a directory. Held in memory they have no owner, and one time, so a commit always gives the same archive.
func under(dir string, files fstest.MapFS, modified time.Time) fs.FS {
	moved := fstest.MapFS{}
	for name, file := range files {
		name = path.Join(dir, name)
		moved[name] = &fstest.MapFile{Data: file.Data, Mode: file.Mode, ModTime: modified}
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			moved[parent] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: modified}
		}
	}
	return moved
}

func writeTarGz(name string, files fs.FS) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	archive := tar.NewWriter(packed)
	return errors.Join(archive.AddFS(files), archive.Close(), packed.Close(), file.Close())
}

func writeZip(name string, files fs.FS) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	return errors.Join(archive.AddFS(files), archive.Close(), file.Close())
}
