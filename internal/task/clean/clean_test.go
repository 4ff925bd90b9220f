package clean

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func TestActivity(t *testing.T) {
	oneTask := func(status types.TaskStatus, isMerging bool) []types.Task {
		return []types.Task{{ID: "t1", Agent: "a", Branch: "b1", Status: status, Merging: isMerging}}
	}
	agents := []string{"a"}
	none := map[string]string{}
	open := map[string]string{"b1": "t1"}
	for name, test := range map[string]struct {
		state teamState
		want  worktree.TeamActivity
	}{
		"not started": {teamState{tasks: []types.Task{{Status: types.TaskWaiting}}}, worktree.TeamActivity{Branches: none}},
		"ended":       {teamState{tasks: oneTask(types.TaskFailed, false)}, worktree.TeamActivity{Branches: none}},
		"in review":   {teamState{tasks: oneTask(types.TaskReview, false)}, worktree.TeamActivity{Branches: open}},
		"working": {
			teamState{hasSupervisor: true, agents: agents, tasks: oneTask(types.TaskWorking, false)},
			worktree.TeamActivity{IsRunning: true, Agents: agents, Busy: agents, Branches: open},
		},
		"merging": {
			teamState{hasSupervisor: true, tasks: oneTask(types.TaskPassed, true)},
			worktree.TeamActivity{IsRunning: true, IsChecking: true, Branches: open},
		},
		"checking when the team stopped": {
			teamState{tasks: oneTask(types.TaskChecking, false)},
			worktree.TeamActivity{Busy: agents, Branches: open},
		},
		"checking when the supervisor was killed": {
			teamState{hasOrphans: true, tasks: oneTask(types.TaskChecking, false)},
			worktree.TeamActivity{IsRunning: true, HasUnknownAgents: true, IsChecking: true, Busy: agents, Branches: open},
		},
		"node": {
			teamState{hasSupervisor: true, isNode: true, agents: agents},
			worktree.TeamActivity{IsRunning: true, Agents: agents, Busy: agents, Branches: none},
		},
	} {
		if got := test.state.activity(); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestSweep(t *testing.T) {
	leftovers := []worktree.Leftover{{Name: "merged"}, {Name: "used", InUse: true, Unsaved: true}, {Name: "unsaved", Unsaved: true}}
	const forcedCalls = "announce unsaved, remove merged, remove unsaved"
	for name, test := range map[string]struct {
		options              Options
		failingCall          string
		calls, removed, kept string
		canForce             bool
	}{
		"plain":                 {Options{}, "", "remove merged", "merged", "used unsaved", true},
		"dry run":               {Options{DryRun: true}, "", "", "merged", "used unsaved", true},
		"forced":                {Options{Force: true}, "", forcedCalls, "merged unsaved", "used", false},
		"forced dry run":        {Options{Force: true, DryRun: true}, "", "", "merged unsaved", "used", false},
		"a removal fails":       {Options{Force: true}, "remove merged", forcedCalls, "unsaved", "merged used", false},
		"an announcement fails": {Options{Force: true}, "announce unsaved", "announce unsaved", "", "", false},
	} {
		var calls []string
		record := func(verb string) func(worktree.Leftover) error {
			return func(left worktree.Leftover) error {
				calls = append(calls, verb+" "+left.Name)
				if verb+" "+left.Name == test.failingCall {
					return errors.New("failed")
				}
				return nil
			}
		}
		test.options.Announce = record("announce")
		result, err := sweep(leftovers, test.options, record("remove"))
		if got := strings.Join(calls, ", "); got != test.calls || (err != nil) != (test.failingCall != "") {
			t.Errorf("%s: the calls are %q, with the error %v", name, got, err)
		}
		if result == nil {
			result = &Result{}
		}
		if names(result.Removed) != test.removed || names(result.Kept) != test.kept || result.CanForce != test.canForce {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func names(leftovers []worktree.Leftover) string {
	var all []string
	for _, left := range leftovers {
		all = append(all, left.Name)
	}
	return strings.Join(all, " ")
}
