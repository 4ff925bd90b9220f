package rules

import (
	"slices"
	"testing"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

func TestALaunchReportsAConversationThatItHasLost(t *testing.T) {
	for _, test := range []struct {
		name      string
		before    Launch
		isDropped bool
		session   string
		wantLost  bool
	}{
		{name: "the first launch"},
		{name: "resumed", before: Launch{Plugin: "p", Session: "old"}, session: "old"},
		{name: "replaced", before: Launch{Plugin: "p", Session: "old"}, session: "new", wantLost: true},
		{name: "never named", before: Launch{Plugin: "p"}, wantLost: true},
		{name: "never used", before: Launch{Plugin: "p", IsSessionUnused: true}},
		{name: "dropped on purpose", before: Launch{Plugin: "p", Session: "old"}, isDropped: true},
	} {
		a := NewAgent(Record{Launch: test.before})
		a.Configure(Settings{Config: types.AgentConfig{Plugin: "p"}, Traits: plugins.Traits{FullScreen: true}})
		if test.isDropped {
			a.DropSession()
		}
		a.BeginLaunch(true)
		a.SetCommand(plugins.Command{Session: test.session})
		isLost := slices.ContainsFunc(a.TakeEvents(), func(e runner.Event) bool { return e.(runner.Notice).LostConversation })
		if isLost != test.wantLost {
			t.Errorf("%s: lost is %t", test.name, isLost)
		}
	}
}
