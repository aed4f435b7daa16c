package api

import "strings"

func (v *validator) proxy() {
	const example = "http://proxy.example.com:3128"
	p := v.Proxy
	if p.HTTP != "" {
		v.webURL("proxy.http", p.HTTP, example)
	}
	if p.HTTPS != "" {
		v.webURL("proxy.https", p.HTTPS, example)
	}
	if len(p.NoProxy) > 0 && p.HTTP+p.HTTPS == "" {
		v.Add("proxy.noProxy", "has no use without proxy.http or proxy.https")
	}
	for i, entry := range p.NoProxy {
		if entry == "" || strings.Trim(entry, lettersAndDigits+"-_.:/*[]") != "" {
			v.Add(ItemPath("proxy.noProxy", i), "%.80q is not one name, domain, address or CIDR", entry)
		}
	}
}

func (v *validator) registries() {
	for i, r := range v.Registries {
		path := ItemPath("registries", i)
		switch {
		case !v.required(path+".name", r.Name):
		case !isHostPort(r.Name):
			v.Add(path+".name", "must look like registry.example.com:5000, with no scheme or path")
		default:
			v.unique("registry", path+".name", strings.ToLower(r.Name))
		}
		for j, mirror := range r.Mirrors {
			v.publicURL(ItemPath(path+".mirrors", j), mirror, "https://mirror.example.com:5000", "; put them in an entry with the mirror's name")
		}
		v.printable(path+".username", r.Username)
		v.printable(path+".password", r.Password)
		if (r.Username == "") != (r.Password == "") {
			v.Add(path, "takes username and password together")
		}
		v.certificates(path+".ca", r.CA)
		if v.printable(path+".caFile", r.CAFile) && r.CAFile != "" && r.CA != "" {
			v.Add(path+".caFile", "cannot stand beside ca; remove one")
		}
		if v.printable(path+".loginFile", r.LoginFile) && r.LoginFile != "" && r.Username != "" {
			v.Add(path+".loginFile", "cannot stand beside username and password; remove one")
		}
	}
}

func (v *validator) artifacts() {
	a := v.Artifacts
	v.printable("artifacts.bundle", a.Bundle)
	if a.BaseURL != "" && v.publicURL("artifacts.baseURL", a.BaseURL, "https://mirror.example.com/path", ", which every node could read") && a.Bundle != "" {
		v.Add("artifacts.baseURL", "has no use beside artifacts.bundle, since nothing is downloaded; remove one")
	}
	if a.ImageRepository != "" && !isRepository(a.ImageRepository) {
		v.Add("artifacts.imageRepository", "must look like registry.example.com:5000/path: in lower case, with no scheme, tag or final slash")
	}
}
