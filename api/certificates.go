package api

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
)

// CheckCertificates says what is wrong with a text that should be certificates in PEM.
func CheckCertificates(text string) error {
	if text == "" {
		return errors.New("is empty")
	}
	var v validator
	v.certificates("", text)
	return v.Err()
}

// certificates checks PEM, which may be left out.
func (v *validator) certificates(path, text string) {
	if text == "" || !v.printable(path, strings.NewReplacer("\n", "", "\r", "", "\t", "").Replace(text)) {
		return
	}
	n := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if n++; block.Type != "CERTIFICATE" {
			v.Add(path, "takes only certificates, and block %d is not one; never put a private key here", n)
			return
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			v.Add(path, "certificate %d cannot be read: %v", n, err)
			return
		}
	}
	if n == 0 || n != strings.Count(text, "-----BEGIN") {
		v.Add(path, "takes whole certificates in PEM, from -----BEGIN CERTIFICATE----- to the end line, not a file's name")
	}
}
