package api

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"uuid"
)

const (
	lowerAndDigits   = "abcdefghijklmnopqrstuvwxyz0123456789"
	lettersAndDigits = lowerAndDigits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

	maxLabel   = 63
	maxDNSName = 253
)

// isWord reports whether s starts and ends with one of ends, and has only those and inner in between.
func isWord(s, ends, inner string) bool {
	return s != "" && strings.Trim(s, ends+inner) == "" && strings.Trim(s, inner) == s
}

func isDNSName(s string) bool {
	for label := range strings.SplitSeq(s, ".") {
		if len(label) > maxLabel || !isWord(label, lowerAndDigits, "-") {
			return false
		}
	}
	return len(s) <= maxDNSName
}

// isHostName is isDNSName, less what can only be a mistyped address.
func isHostName(s string) bool { return isDNSName(s) && strings.Trim(s, "0123456789.") != "" }

func isAddress(s string) bool {
	addr, err := netip.ParseAddr(s)
	return err == nil && addr.Zone() == ""
}

// isHostPort accepts a name or an address, with or without a port.
func isHostPort(s string) bool {
	if host, port, err := net.SplitHostPort(s); err == nil {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return false
		}
		s = host
	} else if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, ok = strings.CutSuffix(inner, "]")
		return ok && isAddress(inner)
	}
	return isAddress(s) || isHostName(strings.ToLower(strings.ReplaceAll(s, "_", "-")))
}

func startsWithLetter(s string) bool { return s != "" && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z' }

// IsUUID reports whether s is written like the ID of something in a cloud.
func IsUUID(s string) bool {
	id, err := uuid.Parse(s)
	return err == nil && strings.EqualFold(s, id.String()) // Parse takes other spellings too
}

func isRepository(s string) bool {
	parts := strings.Split(s, "/")
	for _, part := range parts[1:] {
		if !isWord(part, lowerAndDigits, "._-") {
			return false
		}
	}
	return isHostPort(parts[0])
}

func isLabelName(s string) bool { return len(s) <= maxLabel && isWord(s, lettersAndDigits, "-_.") }

func (v *validator) dnsLabel(path, value string, longest int) bool {
	switch {
	case !isWord(value, lowerAndDigits, "-"):
		v.Add(path, "%.80q goes into host names, so it takes only a-z, 0-9 and inner hyphens", value)
	case len(value) > longest:
		v.Add(path, "has %d characters; the most is %d", len(value), longest)
	default:
		return true
	}
	return false
}

const labelRule = "at most 63 letters, digits and inner - _ ."

func (v *validator) labelKey(path, key string) {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed && !isLabelName(key) || prefixed && (!isDNSName(prefix) || !isLabelName(name)) {
		v.Add(path, "%.80q is not a valid key: it takes %s, perhaps after a lower-case DNS name and a slash", key, labelRule)
	}
}

func (v *validator) labelValue(path, value string) {
	if value != "" && !isLabelName(value) {
		v.Add(path, "%.80q is not a valid value: it takes %s", value, labelRule)
	}
}

// webURL checks an http or https URL. It never quotes it, since it may hold a password.
func (v *validator) webURL(path, text, example string) (*url.URL, bool) {
	if !v.printable(path, text) {
		return nil, false
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !isHostPort(u.Host) || strings.ContainsAny(text, "?# \"\\") {
		v.Add(path, "must look like %s", example)
		return nil, false
	}
	return u, true
}

// publicURL is a webURL that holds no login.
func (v *validator) publicURL(path, text, example, remedy string) bool {
	u, ok := v.webURL(path, text, example)
	if ok && u.User != nil {
		v.Add(path, "must not hold a user or password%s", remedy)
		return false
	}
	return ok
}
