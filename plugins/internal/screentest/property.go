package screentest

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/screen"
)

// The search is seeded and short, unless rapid's flags say otherwise.
func init() {
	for name, value := range map[string]string{"seed": "1", "checks": "1000", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
}

// Restyle redraws the fixtures as another version of the agent might, and checks that each is
// then read as before or as unknown. It tries every screen with each restyling, and then random
// screens with several at once.
func Restyle(t *testing.T, reader plugins.Reader) {
	// A restyling needs the cursor and the width, which a hand-written label may leave out.
	fixtures := slices.DeleteFunc(load(t), func(f fixture) bool { return f.Cursor == nil || f.Width == 0 })
	layouts := []restyling{resize(30), resize(-4), addPanel(0, true), addPanel(7, false)}
	single := slices.Concat(letterCases, borderStyles, lostBorders, addedBorders, layouts)
	for _, f := range fixtures {
		s := f.screen()
		for _, r := range single {
			if err := checkRestyled(reader, s, r); err != nil {
				t.Errorf("%s: %v", f.name, err)
			}
		}
	}
	if t.Failed() {
		return
	}
	rapid.Check(t, func(t *rapid.T) {
		f := fixtures[rapid.IntRange(0, len(fixtures)-1).Draw(t, "screen")]
		// The panel comes after the loss of borders, so that it keeps its divider.
		all := []restyling{
			resize(rapid.IntRange(-4, 80).Draw(t, "width")),
			rapid.SampledFrom(slices.Concat(lostBorders, addedBorders)).Draw(t, "lost or added"),
			addPanel(rapid.IntRange(0, len(panelRows)-1).Draw(t, "panel row"), rapid.Bool().Draw(t, "whole panel")),
			rapid.SampledFrom(borderStyles).Draw(t, "borders"),
			rapid.SampledFrom(letterCases).Draw(t, "case"),
		}
		chosen := slices.DeleteFunc(all, func(r restyling) bool { return !rapid.Bool().Draw(t, r.name) })
		if err := checkRestyled(reader, f.screen(), chosen...); err != nil {
			t.Fatalf("%s: %v", f.name, err)
		}
	})
}

func checkRestyled(reader plugins.Reader, s types.Screen, restylings ...restyling) error {
	before := reader.Read(s)
	// No agent has two panels, or draws its own frame round one.
	s.Lines = screen.WithoutPanel(s).Lines
	from := 0
	to := len(screen.TrimEnd(s.Lines))
	if before.Row > 0 {
		from = before.Row
		to = max(s.Cursor.Y, from+strings.Count(before.Input, "\n")) + 1
	}
	isLossless := true
	for _, r := range restylings {
		s = r.apply(s, from, to)
		isLossless = isLossless && r.isLossless
	}
	after := reader.Read(s)
	if problem := compare(before, after, isLossless); problem != "" {
		return fmt.Errorf("with %v: %s\n%s by rule %s was %s by rule %s\n%s",
			restylings, problem, after.State, after.Rule, before.State, before.Rule, s.Text())
	}
	return nil
}

// compare says what is wrong with the reading of a restyled screen, if anything is.
func compare(before, after types.Observation, isLossless bool) string {
	var oldRequest, newRequest types.Request
	if before.Request != nil {
		oldRequest = *before.Request
	}
	if after.Request != nil {
		newRequest = *after.Request
	}
	// A restyling that removes structure may make the keys unreadable, but must never change them.
	isKept := func(before, after []string) bool { return slices.Equal(before, after) || after == nil && !isLossless }
	isSameSummary := strings.EqualFold(withoutBorders(newRequest.Summary), withoutBorders(oldRequest.Summary))
	switch {
	case after.State != before.State && (isLossless || after.State != types.StateUnknown):
		return "the state has changed"
	case after.Idle && !before.Idle, isLossless && after.Idle != before.Idle:
		return fmt.Sprintf("idle is %v", after.Idle)
	case after.Idle && before.Draft && !after.Draft, isLossless && after.Draft != before.Draft:
		return fmt.Sprintf("the draft %q is now %q", before.Input, after.Input)
	case !isKept(oldRequest.Approve, newRequest.Approve), !isKept(oldRequest.Deny, newRequest.Deny),
		!isKept(before.WaitKeys, after.WaitKeys):
		return fmt.Sprintf("the keys of %+v and %q are now those of %+v and %q",
			oldRequest, before.WaitKeys, newRequest, after.WaitKeys)
	case newRequest.Approve != nil && oldRequest.Partial && !newRequest.Partial:
		return fmt.Sprintf("%+v is no longer partial", newRequest)
	case isLossless && (newRequest.Partial != oldRequest.Partial || !isSameSummary):
		return fmt.Sprintf("the request %+v is now %+v", oldRequest, newRequest)
	case isLossless && after.Ending != before.Ending:
		return fmt.Sprintf("the ending %q is now %q", before.Ending, after.Ending)
	}
	return ""
}

// withoutBorders leaves out the border characters that a text quotes.
func withoutBorders(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '─' && r <= '╿' {
			return -1
		}
		return r
	}, text)
}
