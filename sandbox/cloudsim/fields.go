package cloudsim

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"uuid"
)

// optional is a field of a request that may be left out, which is not the same as null.
type optional[T any] struct {
	given bool
	value T
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.given = true
	return decodeStrict(data, &o.value)
}

func given[T any](v T) optional[T] { return optional[T]{true, v} }

func (o optional[T]) assign(to *T) {
	if o.given {
		*to = o.value
	}
}

// nullable is text that is written as null when it is empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// array is a list that is written as [] when it is nil.
type array[T any] []T

func (a array[T]) MarshalJSON() ([]byte, error) {
	if a == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(a))
}

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

type idRef struct {
	ID string `json:"id"`
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

// newHexID is an ID as Keystone writes them.
func newHexID() string { return hex.EncodeToString(randomBytes(16)) }

func newID() string { return uuid.NewV4().String() }

// checkLength applies the limit of a name or a description.
func checkLength(field, text string) error {
	if len([]rune(text)) > 255 {
		return badRequest("Invalid input for %s. Reason: '%s' exceeds maximum length of 255.", field, text)
	}
	return nil
}
