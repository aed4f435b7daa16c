package host

// ledgerDir remembers what was changed on a machine that is not ours to delete.
// Below it, made/PATH stands for a file that was new, and kept/PATH is one as it
// was before. dirs and packages list those that were added; units and sysctls
// have the state of those that may be changed.
const ledgerDir = "/var/lib/kubestead/ledger"

// KeepLedger notes how some units and sysctls are now, and which of the directories that
// programs will make are new. It makes all later scripts on the machine note what they change.
func (s *Script) KeepLedger(units, sysctls, dirs []string) *Script {
	return s.Set("ledger", ledgerDir).Shell(`if [ ! -d "$ledger" ]; then
	mkdir -p "${ledger%/*}"; mkdir -p -m 700 "$ledger.new"
	for unit in ` + Quote(units...) + `; do
		echo "$unit $(systemctl is-active "$unit" || true) $(systemctl is-enabled "$unit" 2>/dev/null || true)"
	done >"$ledger.new/units"
	sysctl -e ` + Quote(sysctls...) + ` >"$ledger.new/sysctls"
	for dir in ` + Quote(dirs...) + `; do [ -e "$dir" ] || echo "$dir"; done >"$ledger.new/dirs"
	mv "$ledger.new" "$ledger"
fi`)
}

// IfMade is shell code for a condition: that a file is one which the ledger says we made.
func IfMade(path string) string { return Quote("test", "-e", ledgerDir+"/made"+path) }

// Undo is a script that puts back all that the ledger knows of, and ends the ledger.
func (s System) Undo() *Script {
	script := new(Script).Set("ledger", ledgerDir).Shell(`mkdir -p "$ledger/made" "$ledger/kept"
touch "$ledger/units" "$ledger/sysctls" "$ledger/dirs" "$ledger/packages"
while read -r unit active enabled; do
	[ "$enabled" = enabled ] || systemctl -q disable "$unit" 2>/dev/null || true
	[ "$active" = active ] || systemctl stop "$unit" 2>/dev/null || true
done <"$ledger/units"
(cd "$ledger/made" && find . -type f) | while IFS= read -r path; do rm -f "${path#.}"; done
(cd "$ledger/kept" && find . ! -type d) | while IFS= read -r path; do mkdir -p "/${path%/*}"; cp -a --remove-destination "$ledger/kept/$path" "${path#.}"; done`)
	if s.Family != nil {
		script.Shell("! " + IfMade(s.Family.anchor) + " || " + s.Family.retrust)
		// One that another has come to need stays. Later ones may need earlier ones, but not the reverse.
		script.Shell(`tac "$ledger/packages" | while read -r packages; do [ -z "$packages" ] || ` + s.Family.remove + ` $packages >/dev/null 2>&1 || true; done`)
	}
	return script.Shell(`sort -r "$ledger/dirs" | while IFS= read -r dir; do rmdir "$dir" 2>/dev/null || true; done
systemctl daemon-reload
while read -r unit active enabled; do
	systemctl reset-failed "$unit" 2>/dev/null || true
	[ "$enabled" != enabled ] || systemctl -q enable "$unit"
	[ "$active" != active ] || systemctl restart "$unit" || true
done <"$ledger/units"
sysctl -q -e -p "$ledger/sysctls"
rm -rf "$ledger"`)
}
