package host

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// Script is a POSIX shell script that stops at its first error. Values enter it
// only through Set, Command and Write, which quote them, so text stays text.
type Script struct {
	body strings.Builder
}

// File is a text file on a machine.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content string
}

// prelude starts every script. sudo's own PATH lacks /usr/local on some systems.
// put replaces a file atomically and durably, and sets $changed if it differed.
// own notes a file in the ledger, if there is one, before it is first changed.
const prelude = `set -eu
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS=true
umask 022
changed=
relabel() { if [ -e /sys/fs/selinux/enforce ]; then restorecon -R "$@"; fi; }
own() {
	[ -d ` + ledgerDir + ` ] && [ ! -e "` + ledgerDir + `/made$1" ] && [ ! -e "` + ledgerDir + `/kept$1" ] || return 0
	mkdir -p "` + ledgerDir + `/made${1%/*}" "` + ledgerDir + `/kept${1%/*}"
	(dir=${1%/*}; while [ -n "$dir" ] && [ ! -d "$dir" ]; do printf '%s\n' "$dir"; dir=${dir%/*}; done) >>` + ledgerDir + `/dirs
	if [ -e "$1" ]; then cp -a "$1" "` + ledgerDir + `/kept$1"; else : >"` + ledgerDir + `/made$1"; fi
}
put() {
	if [ -f "$1" ] && [ "$(cat "$1"; echo .)" = "$3." ]; then return; fi
	own "$1"
	[ -d "${1%/*}" ] || mkdir -p "${1%/*}"
	draft="${1%/*}/.${1##*/}.new"
	(umask 077; printf %s "$3" >"$draft")
	chmod "$2" "$draft"
	sync "$draft"
	mv -f "$draft" "$1"
	relabel "$1"
	changed=yes
}
`

// Shell adds shell code, which must be a constant of the program.
func (s *Script) Shell(code string) *Script {
	s.body.WriteString(code + "\n")
	return s
}

// Set gives a variable a value, for later Shell code to use.
func (s *Script) Set(name, value string) *Script { return s.Shell(name + "=" + Quote(value)) }

// Command adds a command.
func (s *Script) Command(args ...string) *Script { return s.Shell(Quote(args...)) }

// Write adds the writing of files. No content appears in any process's arguments.
func (s *Script) Write(files ...File) *Script {
	for _, f := range files {
		s.Command("put", f.Path, fmt.Sprintf("%o", f.Mode), f.Content)
	}
	return s
}

// String is the script without the prelude that all share.
func (s *Script) String() string { return s.body.String() }

// Command is a script of one command.
func Command(args ...string) *Script { return new(Script).Command(args...) }

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:@%+,-][A-Za-z0-9_./:@%+,=-]*$`)

// Quote joins words so that a shell reads the same words back.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
