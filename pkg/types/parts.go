package types

import (
	"cmp"
	"slices"
)

// TaskEdit is a change to a task. What is nil stays as it is.
type TaskEdit struct {
	ID    string    `json:"id"`
	Text  *string   `json:"text,omitempty"`
	After *[]string `json:"after,omitempty"`
	// An empty value gives one of these its default.
	Title    *string   `json:"title,omitempty"`
	Priority *int      `json:"priority,omitempty"`
	Base     *string   `json:"base,omitempty"`
	Check    *string   `json:"check,omitempty"`
	Files    *[]string `json:"files,omitempty"`
}

// IsEmpty reports whether the edit has nothing to change.
func (e TaskEdit) IsEmpty() bool { return e == TaskEdit{ID: e.ID} }

// Apply returns a task with the edit made.
func (e TaskEdit) Apply(t PlannedTask) PlannedTask {
	t.Text = *cmp.Or(e.Text, &t.Text)
	t.After = *cmp.Or(e.After, &t.After)
	t.Title = *cmp.Or(e.Title, &t.Title)
	t.Priority = *cmp.Or(e.Priority, &t.Priority)
	t.Base = *cmp.Or(e.Base, &t.Base)
	t.Check = *cmp.Or(e.Check, &t.Check)
	t.Files = *cmp.Or(e.Files, &t.Files)
	return t
}

// Ancestors returns the task that this one is a part of, then that one's, and so on. find looks up an id.
func (t *Task) Ancestors(find func(id string) *Task) (ancestors []*Task) {
	for id := t.Parent; id != "" && find(id) != nil; id = find(id).Parent {
		ancestors = append(ancestors, find(id))
	}
	return ancestors
}

// IsWithin reports whether the task has one of these ids, or is a part of one that has.
func (t *Task) IsWithin(ids map[string]bool, byID map[string]*Task) bool {
	ancestors := t.Ancestors(func(id string) *Task { return byID[id] })
	return ids[t.ID] || slices.ContainsFunc(ancestors, func(whole *Task) bool { return ids[whole.ID] })
}

// Dependencies returns the ids of the tasks that must be merged before this one goes on. A part that
// comes after its parent waits only for the parent's own change, since the parent then waits for it.
func (t *Task) Dependencies(find func(id string) *Task) []string {
	if t.AwaitsParts {
		return t.Parts
	}
	after := t.After
	for _, ancestor := range t.Ancestors(find) {
		if ancestor.AwaitsParts {
			after = slices.DeleteFunc(slices.Clone(after), func(id string) bool { return id == ancestor.ID })
		}
	}
	return after
}
