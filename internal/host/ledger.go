package host

// ledgerDir remembers what was changed on a machine that is not ours to delete.
// Below it, made/PATH stands for a file that was new, kept/PATH is one as it was
// before, and packages lists those that were installed.
const ledgerDir = "/var/lib/kubestead/ledger"

// KeepLedger makes all later scripts on the machine note what they change.
func (s *Script) KeepLedger() *Script { return s.Command("mkdir", "-p", "-m", "700", ledgerDir) }

// IfMade is shell code for a condition: that a file is one which the ledger says we made.
func IfMade(path string) string { return Quote("test", "-e", ledgerDir+"/made"+path) }

// Undo is a script that puts back all that the ledger knows of, and ends the ledger.
func (s System) Undo() *Script {
	script := new(Script).Set("ledger", ledgerDir)
	if s.Family != nil {
		script.Shell("retrust=; ! " + IfMade(s.Family.anchor) + " || retrust=yes")
	}
	script.Shell(`mkdir -p "$ledger/made" "$ledger/kept"
(cd "$ledger/made" && find . -type f) | while IFS= read -r path; do rm -f "${path#.}"; done
(cd "$ledger/kept" && find . ! -type d) | while IFS= read -r path; do mkdir -p "/${path%/*}"; cp -a --remove-destination "$ledger/kept/$path" "${path#.}"; done`)
	if s.Family != nil {
		script.Shell(`[ -z "$retrust" ] || ` + s.Family.retrust + `
for package in $(cat "$ledger/packages" 2>/dev/null); do ` + s.Family.remove + ` "$package" >/dev/null 2>&1 || true; done`)
	}
	return script.Shell(`rm -rf "$ledger"`)
}
