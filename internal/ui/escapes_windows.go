package ui

import "golang.org/x/sys/windows"

// understandsEscapes is false on a console that would print them as text.
func understandsEscapes(file descriptor) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(file.Fd()), &mode) == nil && mode&windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING != 0
}
