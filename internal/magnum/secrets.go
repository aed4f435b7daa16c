package magnum

import (
	"maps"
	"regexp"
	"strings"
	"sync"

	"kubestead/internal/openstack/rest"
)

// Templates and clusters hold secrets in two places: in the addresses of proxies, and in labels such as grafana_admin_passwd.

const hidden = "********"

var (
	loginInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`((?:^|://|[\s'"])[^\s:@/'"]*):[^\s/]\S*@`) })
	secretLabel    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(passw(or)?d|secret|token)$`) })
)

func hidePasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return loginInAddress().ReplaceAllString(text, "$1:"+hidden+"@")
}

// fitToShow is for Magnum's reasons, which may quote an address or user data. Passwords go first, since Redact may cut
// the text before the @ by which they are found.
func fitToShow(reason string) string { return rest.Redact(hidePasswords(reason)) }

func (l Labels) withoutSecrets() Labels {
	shown := maps.Clone(l)
	for key, value := range l {
		if secretLabel().MatchString(key) {
			shown[key] = hidden
		} else if strings.Contains(value, "://") {
			shown[key] = hidePasswords(value)
		}
	}
	return shown
}

// WithoutSecrets returns a copy that is fit to show.
func (t Template) WithoutSecrets() *Template {
	for _, proxy := range []**string{&t.HTTPProxy, &t.HTTPSProxy} {
		if *proxy != nil {
			*proxy = new(hidePasswords(**proxy))
		}
	}
	t.Labels = t.Labels.withoutSecrets()
	return &t
}

// WithoutSecrets returns a copy that is fit to show.
func (c Cluster) WithoutSecrets() *Cluster {
	if c.StatusReason != nil {
		c.StatusReason = new(fitToShow(*c.StatusReason))
	}
	c.Labels = c.Labels.withoutSecrets()
	return &c
}
