//go:build !windows

package ui

import "os"

func understandsEscapes(descriptor) bool { return os.Getenv("TERM") != "dumb" }
