package versions

import (
	"strings"
	"testing"
)

func TestFor(t *testing.T) {
	for _, test := range []struct {
		version, kubernetes, etcd string
		minor                     int
	}{
		{"1.34", "1.34.3", "3.6.5-0", 34},
		{"1.34.3", "1.34.3", "3.6.5-0", 34},
		{"v1.34.3", "1.34.3", "3.6.5-0", 34},
		{"1.34.0", "1.34.0", "3.6.5-0", 34},
		{"1.37", "1.37.3", "3.7.0-0", 37},
		{"v1.33", "1.33.4", "3.5.24-0", 33},
		{"1.33.10", "1.33.10", "3.5.24-0", 33},
	} {
		c, err := For(test.version)
		if err != nil || c.Kubernetes != test.kubernetes || c.Etcd != test.etcd || c.Minor() != test.minor {
			t.Errorf("For(%q) = %+v, %v; want %+v", test.version, c, err, test)
		}
	}
}

func TestForRefuses(t *testing.T) {
	for want, versions := range map[string][]string{
		"use one of 1.33, 1.34, 1.35, 1.36, 1.37, 1.38": {"1.3", "1.32.9", "1.340", "2.34"},
		"is not a Kubernetes version":                   {"", "1", "latest", "1.34.", "1.34.03", "1.34.3-rc.1", "1.34.3\n", "1.34.3/../x"},
	} {
		for _, version := range versions {
			if _, err := For(version); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("For(%q): got %v, want %q", version, err, want)
			}
		}
	}
}

// An upgrade passes through every minor release, and Newest takes the last row.
func TestTableHasNoGaps(t *testing.T) {
	rows := table()
	for i, row := range rows {
		if want := Newest().Minor() - (len(rows) - 1 - i); row.Minor() != want {
			t.Errorf("row %d is %s, want minor release %d", i, row.Kubernetes, want)
		}
	}
}

// etcd is upgraded one minor release at a time, like Kubernetes.
func TestEtcdSkipsNoMinorRelease(t *testing.T) {
	minors := ""
	for _, row := range table() {
		minors += row.Etcd[len("3.") : len("3.")+1]
	}
	for i := 1; i < len(minors); i++ {
		if minors[i]-minors[i-1] > 1 {
			t.Errorf("etcd goes from 3.%c to 3.%c", minors[i-1], minors[i])
		}
	}
}
