package ansible

// Parameters maps each module to its parameters, and those to their aliases.
func Parameters() map[string]map[string][]string {
	all := map[string]map[string][]string{}
	for name, m := range modules() {
		all[name] = map[string][]string{}
		for _, p := range m.parameters {
			all[name][p.name] = p.aliases
		}
	}
	return all
}
