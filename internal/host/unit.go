package host

// Start adds running a verb such as restart on a unit whose files may be new, and its start at every
// boot. `systemctl enable` would reload systemd each time, and thrice for a unit with an init script.
func (s *Script) Start(verb, unit string) *Script {
	return s.Set("unit", unit).Shell(`[ "$(systemctl show -p NeedDaemonReload --value "$unit")" = no ] || systemctl daemon-reload
systemctl ` + Quote(verb) + ` "$unit" || { journalctl -q -n 8 -o cat -u "$unit" >&2; exit 1; }
systemctl -q --no-reload add-wants multi-user.target "$unit"`)
}
