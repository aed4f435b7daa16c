package yamldoc

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kubestead/api"
)

// Expect returns nil if n has the wanted shape, and else says what is wrong, which may be an unfilled placeholder.
func (n *Node) Expect(wanted Kind) error {
	if name, found := findPlaceholder(n.Text); found {
		return fmt.Errorf(unfilled, name)
	}
	if n.Kind != wanted {
		shapes := [...]string{Null: "nothing", Scalar: "a single value", List: "a list", Map: "keys with values"}
		return fmt.Errorf("takes %s, not %s", shapes[wanted], shapes[n.Kind])
	}
	return nil
}

// Scan is Decode for one scalar.
func (n *Node) Scan(out any) error {
	if err := n.Expect(Scalar); err != nil {
		return err
	}
	return setScalar(n, reflect.ValueOf(out).Elem())
}

func setScalar(n *Node, v reflect.Value) (err error) {
	if strings.ContainsRune(n.Text, utf8.RuneError) {
		return errors.New("has bytes that are not UTF-8; save the file as UTF-8")
	}
	text := strings.TrimSpace(n.Text)
	switch out := v.Addr().Interface().(type) {
	case *netip.Addr:
		if *out, err = netip.ParseAddr(text); err != nil {
			return fmt.Errorf("%.80q is not an IP address, such as 192.0.2.10", text)
		}
	case *netip.Prefix:
		*out, err = api.ParseRange(text)
	case *bool:
		*out, err = n.Bool()
	case *int:
		number, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
		if errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("%.80s is out of range", text)
		} else if err != nil {
			return fmt.Errorf("%.80q is not a whole number", text)
		}
		*out = int(number)
	default:
		v.SetString(n.Text)
		// Without quotes these are YAML's booleans, whose spelling carries nothing.
		if n.Plain && slices.Contains([]string{"True", "TRUE", "False", "FALSE"}, n.Text) {
			v.SetString(strings.ToLower(n.Text))
		}
	}
	return err
}

// Bool reads a scalar in any of YAML's spellings of true and false, quoted or not.
func (n *Node) Bool() (bool, error) {
	switch strings.ToLower(strings.TrimSpace(n.String())) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.80q is neither true nor false", n.String())
}
