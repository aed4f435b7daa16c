package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"charm.land/huh/v2"

	"kubestead/internal/engine"
	"kubestead/internal/scaffold"
	"kubestead/internal/ui"
)

// mostChoicesShown at once; a longer list scrolls, and / filters it.
const mostChoicesShown = 12

// ask puts the questions one at a time.
func (a *app) ask(ctx context.Context, questions []scaffold.Question) error {
	groups := make([]*huh.Group, len(questions))
	for i, q := range questions {
		*q.Answer = q.Suggested
		groups[i] = huh.NewGroup(fieldFor(q)).WithHideFunc(q.Moot)
	}
	// Going back from a text that is not valid yet leaves Huh's form deaf to every key.
	keys := huh.NewDefaultKeyMap()
	keys.Input.Prev.Unbind()
	// The terminal's own sixteen colours can be read on any background.
	form := huh.NewForm(groups...).WithKeyMap(keys).WithTheme(huh.ThemeFunc(huh.ThemeBase16))
	err := form.WithInput(a.stdin).WithOutput(a.stderr).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return engine.Refuse(errors.New("the questions were left unanswered"))
	}
	if err != nil {
		return err
	}
	// The form has cleared itself away.
	for _, q := range questions {
		if q.Moot == nil || !q.Moot() {
			a.note("  %s: %s", strings.TrimSuffix(q.Title, "?"), ui.OneLine(*q.Answer))
		}
	}
	return nil
}

func fieldFor(q scaffold.Question) huh.Field {
	if len(q.Choices) == 0 {
		return huh.NewInput().Title(q.Title).Description(q.Help).Value(q.Answer).Validate(q.Check)
	}
	width := 0
	for _, c := range q.Choices {
		if c.Note != "" {
			width = max(width, len([]rune(c.Value)))
		}
	}
	options := make([]huh.Option[string], len(q.Choices))
	for i, c := range q.Choices {
		options[i] = huh.NewOption(fmt.Sprintf("%-*s  %s", width, ui.OneLine(c.Value), c.Note), c.Value)
	}
	field := huh.NewSelect[string]().Title(q.Title).Description(q.Help).Options(options...).Value(q.Answer)
	if len(options) > mostChoicesShown {
		field.Height(mostChoicesShown + 2)
	}
	return field
}
