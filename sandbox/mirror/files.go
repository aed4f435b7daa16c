package mirror

import (
	"fmt"
	"net/http"
	"strings"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
)

// githubAssets is where GitHub redirects the download of a release's file. A client
// that does not follow redirects must fail here as it would there.
const githubAssets = "release-assets.githubusercontent.com"

func (r routes) addFiles(bundle *artifacts.Bundle, c versions.Components) error {
	lists := map[string]string{} // by URL: runc has one list for all architectures
	for _, arch := range bundle.Architectures {
		for _, file := range artifacts.Files(c, arch, "") {
			member, err := bundle.File(file.Name, arch)
			if err != nil {
				return err
			}
			r.addDownload(file.URL, resource{content: member.Unverified(), mediaType: octetStream})
			lists[file.ChecksumURL] += fmt.Sprintf("%s  %s\n", member.SHA256, file.Asset())
			r.addDownload(file.ChecksumURL, resource{content: text(checksumFile(file, lists[file.ChecksumURL])), mediaType: octetStream})
		}
	}
	return nil
}

func (r routes) addDownload(url string, content resource) {
	location := strings.TrimPrefix(url, "https://")
	r[strings.TrimPrefix(BaseURL, "https://")+"/"+location] = content
	r[location] = content
	if path, ok := strings.CutPrefix(location, "github.com"); ok {
		r[githubAssets+path] = content
		r[location] = http.RedirectHandler("https://"+githubAssets+path, http.StatusFound)
	}
}

// checksumFile turns sha256sum's output into what the file's project publishes.
func checksumFile(file artifacts.File, list string) string {
	switch file.Name {
	case artifacts.Kubeadm, artifacts.Kubelet, artifacts.Kubectl:
		sum, _, _ := strings.Cut(list, " ")
		return sum
	case artifacts.Runc:
		// The real list also names files that nobody here wants. The signature is only a shape.
		return "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" +
			strings.Repeat("0", 64) + "  runc-" + file.Version + ".tar.xz\n" + list +
			"-----BEGIN PGP SIGNATURE-----\n\n" + strings.Repeat("A", 64) + "\n=AAAA\n-----END PGP SIGNATURE-----\n"
	default:
		return list
	}
}
