package foreign

import (
	"fmt"

	"kubestead/api"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Note tells what became of a field of the user's file. Its Path is in that file's own terms.
// It quotes no value that could be a secret.
type Note struct {
	Kind NoteKind `json:"kind"`
	api.Problem
}

// NoteKind is the fate of a field that was not simply used.
type NoteKind string

// The fates.
const (
	Ignored NoteKind = "ignored"
	Changed NoteKind = "changed"
	Needed  NoteKind = "needed"
)

func (n Note) String() string {
	n.Message = string(n.Kind) + ": " + n.Message
	return n.Problem.String()
}

// Ignore says why v, with all below it, has no effect. It does nothing if the file leaves v out.
func (v *Value) Ignore(format string, args ...any) {
	if v.Skip(); !v.node.Is(yamldoc.Null) {
		v.note(Ignored, format, args...)
	}
}

// IgnoreEach is Ignore for several fields of a map.
func (v *Value) IgnoreEach(reason string, keys ...string) {
	for _, key := range keys {
		// Not by Get, which would offer these keys as what a mistyped one was meant to be.
		if field := v.find(key); field != nil {
			field.Ignore("%s", reason)
		}
	}
}

// IfUnread gives the reason for ignoring v, and the known fields below it, should nothing come to use them.
func (v *Value) IfUnread(reason string) { v.unread = reason }

// Change says how the cluster differs from what v asks for or, if the file leaves v out, from its default.
// It does not count as reading v.
func (v *Value) Change(format string, args ...any) { v.note(Changed, format, args...) }

// Refuse fails the import because of v.
func (v *Value) Refuse(format string, args ...any) {
	v.Skip()
	v.im.result.Problems = append(v.im.result.Problems, v.problem(format, args...))
}

func (v *Value) problem(format string, args ...any) api.Problem {
	return v.at.Problem(v.Path(), format, args...)
}

func (v *Value) note(kind NoteKind, format string, args ...any) {
	v.im.result.Notes = append(v.im.result.Notes, Note{kind, v.problem(format, args...)})
}

// listUnread gives a note to each largest part of v that the importer left alone.
func (v *Value) listUnread() {
	switch {
	case v.settled || v.node.Is(yamldoc.Null):
	case v.children != nil:
		for _, child := range v.children {
			child.listUnread()
		}
	case v.asked && !v.Given():
	case v.asked && v.reason() != "":
		v.note(Ignored, "%s", v.reason())
	case v.Path() == "":
		v.note(Ignored, "this document%s has no counterpart", kindOf(v.node))
	default:
		v.note(Ignored, "has no counterpart%s", v.hint())
	}
}

func (v *Value) reason() string {
	for v.unread == "" && v.parent != nil {
		v = v.parent
	}
	return v.unread
}

func kindOf(document *yamldoc.Node) string {
	if kind := document.Get("kind").String(); kind != "" {
		return fmt.Sprintf(", of kind %.80q,", kind)
	}
	return ""
}

// mostHints bounds the search for near keys in a file that is all unknown.
const mostHints = 200

// hint names a key that the importer looked for in vain, if v's seems a slip for it.
func (v *Value) hint() string {
	if v.im.hints++; v.im.hints > mostHints || v.parent == nil || v.asked {
		return ""
	}
	return suggest.Hint(v.key, v.parent.missed)
}
