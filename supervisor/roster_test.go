package supervisor

import (
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/config"
	"crux/pkg/types"
)

func TestRoster(t *testing.T) {
	cfg := &config.Config{Agents: []types.AgentConfig{
		{Name: "lead", Role: "boss", Model: "big"}, {Name: "dev", Role: "lead", Model: "small"},
	}}
	// A command is "NAME=LIKE" for an add, or "-NAME" for a remove. The result lists name:model, or is part of an error.
	for _, c := range []struct{ name, commands, want string }{
		{"like an agent", "x=dev", "lead:big dev:small x:small"},
		{"like a role", "x=boss", "lead:big dev:small x:big"},
		{"an agent's name outranks a role", "x=lead", "lead:big dev:small x:big"},
		{"like an added member that then goes", "x=dev y=x -x", "lead:big dev:small y:small"},
		{"like a removed agent", "-dev x=dev", "lead:big x:small"},
		{"a removed name is free", "-dev dev=lead", "lead:big dev:big"},
		{"removing it again does not bring back the file's", "-dev dev=lead -dev", "lead:big"},
		{"a name in use", "dev=lead", "error: the team already has"},
		{"like nobody", "x=nobody", "error: no agent or role"},
		{"an invalid name", "x\x01=dev", "error: "},
	} {
		t.Run(c.name, func(t *testing.T) {
			var r roster
			var err error
			for command := range strings.FieldsSeq(c.commands) {
				if name, like, isAdd := strings.Cut(command, "="); isAdd {
					r, err = r.with(name, like, cfg)
				} else {
					r = r.without(command[1:])
				}
			}
			if prefix, wantsError := strings.CutPrefix(c.want, "error: "); wantsError {
				if err == nil || !strings.HasPrefix(err.Error(), prefix) {
					t.Errorf("got %v, want %q", err, prefix)
				}
				return
			}
			var members []string
			for _, member := range r.members(cfg) {
				members = append(members, member.Name+":"+member.Model)
			}
			if got := strings.Join(members, " "); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestTheTeamFileOutranksTheRoster(t *testing.T) {
	r := roster{Added: []addedMember{{Name: "orphan", Like: "gone"}, {Name: "x", Like: "dev"}}}
	members := r.members(&config.Config{Agents: []types.AgentConfig{{Name: "dev"}, {Name: "x", Model: "own"}}})
	if len(members) != 2 || members[1].Model != "own" {
		t.Errorf("got %+v", members)
	}
}

func TestAnAddedAgentSurvivesACrash(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		_, err := tm.s.add(tm.Context(), api.AgentRequest{Name: "extra", Like: "a"})
		tm.must(err)
		tm.wantCalls("a: start", "extra: start")
		tm.crashAndRestart()
		tm.wantCalls("a: start", "extra: start")
	})
}
