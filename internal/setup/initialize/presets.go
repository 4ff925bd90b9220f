package initialize

import (
	"fmt"
	"slices"

	"crux/pkg/types"
)

// Preset is a kind of team that `crux init` offers.
type Preset struct {
	Name, About string
	// team makes the team from at least one adapter.
	team func(adapters []string) Team
}

// DefaultPreset is the name of the preset to use when the user cannot be asked.
const DefaultPreset = "pair"

// Presets lists the teams that `crux init` offers.
var Presets = []Preset{
	{"solo", "one agent", soloTeam},
	{"pair", "an engineer, and a reviewer who reads each piece of work", pairTeam},
	{"lead", "a lead who shares the work out among workers", leadTeam},
}

// FindPreset returns the preset of that name.
func FindPreset(name string) (Preset, error) {
	for _, preset := range Presets {
		if preset.Name == name {
			return preset, nil
		}
	}
	return Preset{}, fmt.Errorf("no team is named %q; use solo, pair or lead", name)
}

// Team makes the preset's team from at least one adapter. Its agents take the adapters in turn.
func (p Preset) Team(adapters []string) Team {
	team := p.team(adapters)
	team.Preset = p.Name
	team.Example = "Describe this project in three lines"
	return team
}

func newMember(name, role, plugin string, permission types.Permission, instructions []string) Member {
	return Member{Name: name, Role: role, Plugin: plugin, Permission: permission, Instructions: instructions}
}

func soloTeam(adapters []string) Team {
	return Team{Agents: []Member{newMember("engineer", "engineer", adapters[0], types.PermissionStandard, nil)}}
}

func pairTeam(adapters []string) Team {
	return Team{Agents: []Member{
		newMember("engineer", "engineer", adapters[0], types.PermissionStandard, []string{
			"End each task with what you changed and how you checked it. That answer goes to",
			"the reviewer by itself, so do not send it too. What they find comes back to you.",
		}),
		newMember("reviewer", "reviewer", adapters[1%len(adapters)], types.PermissionReadonly, []string{
			"Read the files that the engineer changed, and look for bugs. If you find any, begin",
			"your answer with the word CHANGES and list them; it goes to the engineer by itself.",
			"If you find none, or nothing was changed, answer LGTM.",
		}),
	}}
}

func leadTeam(adapters []string) Team {
	members := []Member{newMember("lead", "orchestrator", adapters[0], types.PermissionStandard, []string{
		"Do small things yourself, and share larger work out with crux's tools: `team` shows",
		"who is free, `send` gives a worker a task, and `wait` collects the answer. Send all",
		"the tasks that can run at once before you wait. A worker has not seen your",
		"conversation, so say all that it needs. You all share one folder: name the files",
		"that each task may change, and never give a file to two at once. Check the combined",
		"result before you answer.",
	})}
	for i := 1; i <= max(2, len(adapters)-1); i++ {
		adapter := adapters[i%len(adapters)]
		members = append(members, newMember(fmt.Sprintf("worker-%d", i), "worker", adapter, types.PermissionStandard, []string{
			"Others work in this folder at the same time. Change only the files that your task",
			"names; if you need another, say so in your answer. Leave others' changes alone, even",
			"if they break the build. Do not commit, stash, reset, switch branches or format the",
			"whole project. Answer with what you changed and how you checked it.",
		}))
	}
	return Team{Agents: members, IsUnattended: true}
}

// HasSeveralWriters reports whether the agents could overwrite each other's changes in one folder.
func (t Team) HasSeveralWriters() bool {
	writers := slices.DeleteFunc(slices.Clone(t.Agents), func(m Member) bool { return m.Permission == types.PermissionReadonly })
	return len(writers) > 1
}

// HasWorktrees reports whether any agent has a worktree, and so can take tasks.
func (t Team) HasWorktrees() bool {
	return slices.ContainsFunc(t.Agents, func(m Member) bool { return m.Worktree })
}

var workerInstructions = []string{
	"Change only what your task needs, since others work on the same project at the",
	"same time. Run the tests, and say what you changed and how you checked it.",
}

// EnableWorktrees makes the team work through tasks, which a reviewer reads. The lead stays
// in the project's folder, where it sees what has been merged.
func (t *Team) EnableWorktrees() {
	t.Agents[0].Instructions = []string{
		"Read and plan, but change no file yourself: your folder is the user's checkout.",
		"Give out each change as a task with crux's tool `add_tasks`, to the role worker.",
		"Tasks run at once, each on its own branch, and are checked, reviewed and merged; use",
		"`after` where one builds on another. A worker has not seen your conversation, so",
		"say all that it needs. `tasks` shows how far they are, `task_diff` what one changed,",
		"and `retry_task` answers a question or goes on after a failure. Tell the user what",
		"was merged and what waits for them.",
	}
	for i := 1; i < len(t.Agents); i++ {
		t.Agents[i].Worktree = true
		t.Agents[i].Instructions = slices.Clone(workerInstructions)
		// Name the exact commands, since any other, such as a python3 outside .venv, needs approval.
		for _, gate := range t.Checks.Gates {
			if gate.allow != "" && isOneLine(gate.Run) {
				t.Agents[i].Instructions = append(t.Agents[i].Instructions, "You may run `"+gate.Run+"` unasked.")
			}
		}
	}
	t.Agents = append(t.Agents, newMember("reviewer", "reviewer", t.Agents[0].Plugin, types.PermissionReadonly, []string{
		"Read the changed files, not only the diff. Ask for changes if the work misses its",
		"task, has a bug or weakens a test, and say exactly what to change. Pass it otherwise:",
		"a matter of taste is no reason to hold it up.",
	}))
}

// EnableSandbox confines each agent that has a worktree or changes nothing. Those need no list of allowed commands.
func (t *Team) EnableSandbox() {
	if t.HasWorktrees() {
		t.Agents[0].Permission = types.PermissionReadonly // so that the lead too can explore unasked
	}
	for i, m := range t.Agents {
		t.Agents[i].Sandbox = m.Worktree || m.Permission == types.PermissionReadonly
		if m.Worktree {
			t.Agents[i].Instructions = workerInstructions
		}
	}
}
