package engine

import (
	"errors"
	"fmt"
	"time"
)

// verdict overrides whatever the errors inside it said about retrying.
type verdict struct {
	error
	passing bool
	after   time.Duration
}

func (v verdict) Unwrap() error { return v.error }

// Passing marks an error that may go away by itself. All others are final.
func Passing(err error) error { return PassingAfter(err, 0) }

// PassingAfter is Passing for a far side that said how long to stay away.
func PassingAfter(err error, after time.Duration) error {
	if err == nil {
		return nil
	}
	return verdict{error: err, passing: true, after: after}
}

// NotYet is the Passing error of a condition that does not hold so far.
func NotYet(format string, args ...any) error { return Passing(fmt.Errorf(format, args...)) }

// Final stops an error from being retried, whatever it wraps.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return verdict{error: err}
}

// IsPassing reports whether err is worth another try.
func IsPassing(err error) bool { return verdictOf(err).passing }

func verdictOf(err error) verdict {
	v, _ := errors.AsType[verdict](err)
	return v
}

// Refusal is an error from before any change was made.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Refuse marks err as a Refusal.
func Refuse(err error) error {
	if _, already := errors.AsType[Refusal](err); err == nil || already {
		return err
	}
	return Refusal{err}
}
