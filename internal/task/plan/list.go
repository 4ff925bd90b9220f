package plan

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/task"
	"crux/pkg/types"
)

// List is the work that a checklist or a forge has. Unlike a plan, it goes on changing, and is run for what is new.
type List struct {
	Tasks []types.PlannedTask
	// Notes say what is left out, and why.
	Notes []string
}

// maxTitleBytes limits the title that a task gets from its item.
const maxTitleBytes = 100

// Check returns the tasks to send to the supervisor, given those that exist. to is the address from --to, or "".
// A task that exists keeps its text unless it is retried. One that was cancelled or reverted is left out, since
// a person has decided against it.
func (l List) Check(to string, team []types.AgentConfig, known []types.Task) (checked List, err error) {
	knownByID := types.TasksByID(known)
	for _, p := range l.Tasks {
		p.To = to
		switch t := knownByID[p.ID]; {
		case t == nil:
		case t.Issue != p.Issue:
			return List{}, types.Invalidf("the id %q is that of a task which is not for that issue; take the label off the issue", p.ID)
		case t.Status == types.TaskCancelled || t.Status == types.TaskReverted:
			checked.Notes = append(checked.Notes, fmt.Sprintf("%s was %s, and is left out; `%s` brings it back", t.ID, t.Status, t.NextCommand()))
			continue
		default:
			checked.Notes = append(checked.Notes, describeChange(p, t)...)
			p = asRerun(p, t)
		}
		if p.To == "" {
			if p.To, err = DefaultRole(team, "--to"); err != nil {
				return List{}, err
			}
		}
		checked.Tasks = append(checked.Tasks, p)
	}
	return checked, task.ValidatePlan(checked.Tasks, team, func(id string) bool { return knownByID[id] != nil })
}

// asRerun returns a planned task with all that a person has given the existing one.
func asRerun(p types.PlannedTask, t *types.Task) types.PlannedTask {
	p.To = cmp.Or(p.To, t.To)
	p.After = slices.Clone(t.After)
	p.Priority = t.Priority
	p.Check = t.Check
	p.Files = t.Files
	if !t.Status.HasEndedUnmerged() || isSameText(t, p.Text) {
		p.Text = t.Text
		p.Title = t.Title
	}
	return p
}

// describeChange tells of a new text that a task does not get.
func describeChange(p types.PlannedTask, t *types.Task) []string {
	switch {
	case t.Status.HasEndedUnmerged() || isSameText(t, p.Text):
		return nil
	case t.HasSucceeded():
		return []string{fmt.Sprintf("%s has changed since it was %s, and is not done again", t.ID, t.Status)}
	}
	return []string{fmt.Sprintf("%s keeps the text that it was added with; `crux task edit %[1]s` changes that", t.ID)}
}
