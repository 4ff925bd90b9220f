package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"crux/internal/config"
	"crux/internal/task"
	"crux/internal/task/checklist"
	"crux/pkg/types"
)

// An item has no id of its own, and its file keeps changing. So each run finds the items among the tasks
// of earlier runs, and only one that it does not find gets a new id.

// fromChecklist returns a task for each open item. file is relative to the project's folder, and exists
// reports whether such a file is still there.
func fromChecklist(file string, read checklist.Checklist, known []types.Task, exists func(file string) bool) (list List) {
	for _, doubt := range read.Doubts {
		list.Notes = append(list.Notes, fmt.Sprintf("%s:%d is left out, as %s", file, doubt.Line, doubt.Reason))
	}
	var items []*entry
	firstLines := map[string]int{}
	for _, item := range read.Items {
		e := newEntry(item.Text, item.Under)
		e.Item = item
		key := e.under + "\n" + e.words
		if item.IsOpen && firstLines[key] != 0 {
			list.Notes = append(list.Notes, fmt.Sprintf("%s:%d is left out, as it repeats line %d", file, item.Line, firstLines[key]))
			continue
		}
		if item.IsOpen {
			firstLines[key] = item.Line
		}
		items = append(items, e)
	}
	matchTasks(items, earlierItems(file, known, exists))
	knownByID := types.TasksByID(known)
	isTaken := map[string]bool{}
	for _, t := range known {
		isTaken[t.ID] = true
	}
	for _, e := range items {
		if !e.IsOpen {
			continue
		}
		if t := knownByID[e.id]; t != nil && t.HasSucceeded() && !slices.Equal(t.Place.Under, e.Under) {
			note := "%s:%d is taken for %s, which had its words under another heading; if it is new, reword it"
			list.Notes = append(list.Notes, fmt.Sprintf(note, file, e.Line, t.ID))
		}
		if e.id == "" {
			e.id = config.ItemID(checklist.Lead(e.Text), isTaken)
			isTaken[e.id] = true
		}
		list.Tasks = append(list.Tasks, types.PlannedTask{
			ID: e.id, Text: e.Text, Title: types.Truncate(checklist.Lead(e.Text), maxTitleBytes),
			Place: &types.Place{File: file, Under: e.Under},
		})
	}
	list.Notes = append(list.Notes, describeUnlisted(file, list.Tasks, known)...)
	return list
}

// describeUnlisted names the tasks of a checklist that go on although their items are no longer open.
func describeUnlisted(file string, listed []types.PlannedTask, known []types.Task) (notes []string) {
	isListed := task.NamedIDs(listed)
	for _, t := range known {
		if t.Place != nil && t.Place.File == file && !isListed[t.ID] && !t.IsSettled() {
			note := "%s goes on, though its item is ticked, reworded or gone; `crux task cancel %[1]s` stops it"
			notes = append(notes, fmt.Sprintf(note, t.ID))
		}
	}
	return notes
}

// entry is an item, or the task that was made of one, with the keys by which the two are matched.
type entry struct {
	checklist.Item
	// id is the task's. For an item it is "" until that is found.
	id                            string
	under, words, lead, firstLine string
}

// wrappedLine matches a line that is full, and ends in the middle of a sentence.
var wrappedLine = regexp.MustCompile(`^.{60,}[^.:!?]$`)

func newEntry(text string, under []string) *entry {
	key := func(text string) string {
		return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(text)), " "))
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	if wrappedLine.MatchString(firstLine) {
		firstLine = checklist.Lead(text)
	}
	return &entry{under: key(strings.Join(under, " > ")), words: key(text), lead: key(checklist.Lead(text)), firstLine: key(firstLine)}
}

// earlierItems returns the tasks from this checklist. That includes the others in its folder, and any that has gone,
// as after a rename. The same words in another folder are about other code.
func earlierItems(file string, known []types.Task, exists func(string) bool) (earlier []*entry) {
	for _, t := range known {
		if t.Place != nil && (filepath.Dir(t.Place.File) == filepath.Dir(file) || !exists(t.Place.File)) {
			e := newEntry(cmp.Or(t.OriginalText, t.Text), t.Place.Under)
			e.id = t.ID
			earlier = append(earlier, e)
		}
	}
	return earlier
}

// matchTasks gives items the ids of their tasks, the surest matches first. Each task goes to one item.
func matchTasks(items, tasks []*entry) {
	open := slices.DeleteFunc(slices.Clone(items), func(e *entry) bool { return !e.IsOpen })
	closed := slices.DeleteFunc(slices.Clone(items), func(e *entry) bool { return e.IsOpen })
	isMatched := map[string]bool{}
	match := func(items []*entry, key func(*entry) string) {
		free := map[string][]string{}
		for _, t := range tasks {
			if !isMatched[t.id] {
				free[key(t)] = append(free[key(t)], t.id)
			}
		}
		for _, item := range items {
			if ids := free[key(item)]; item.id == "" && len(ids) > 0 {
				item.id = ids[0]
				isMatched[item.id] = true
				free[key(item)] = ids[1:]
			}
		}
	}
	// A line of details that follows the item's own looks like the rest of a wrapped line, so the first line counts too.
	keys := []func(*entry) string{
		func(e *entry) string { return e.words },
		func(e *entry) string { return e.lead },
		func(e *entry) string { return e.firstLine },
	}
	for _, key := range keys {
		match(slices.Concat(open, closed), func(e *entry) string { return e.under + "\n" + key(e) })
	}
	// What is left has moved, or its heading is renamed. If one was ticked and moved, an open one with its words is
	// new. So is one that has both another heading and other details, such as a second "Add tests".
	for _, key := range keys {
		match(closed, key)
	}
	match(open, keys[0])
}
