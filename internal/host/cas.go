package host

import "fmt"

// Trust is a script that makes the given certificates, in PEM, the system's extra CAs. None removes them.
func (s System) Trust(certificates string) (*Script, error) {
	script := new(Script)
	if s.Family == nil {
		if certificates != "" {
			return nil, fmt.Errorf("where %s keeps its CAs is not known: put them in the image, and leave trustBundle out", s.Name)
		}
		return script, nil
	}
	if certificates != "" {
		return script.Write(File{Path: s.Family.anchor, Mode: 0o644, Content: certificates + "\n"}).Shell(s.Family.retrust), nil
	}
	return script.Set("anchor", s.Family.anchor).Shell(`if [ -e "$anchor" ]; then rm "$anchor"; ` + s.Family.retrust + `; fi`), nil
}
