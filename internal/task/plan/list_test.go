package plan

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"crux/internal/task/checklist"
	"crux/internal/task/forge"
	"crux/pkg/types"
)

var oneRole = []types.AgentConfig{{Name: "a", Role: "dev", Worktree: true}}

// runList checks a list, and returns it with the tasks that it adds, as they are once merged.
func runList(t *testing.T, list List, known []types.Task) (List, []types.Task) {
	t.Helper()
	checked, err := list.Check("", oneRole, known)
	if err != nil {
		t.Fatal(err)
	}
	var added []types.Task
	for _, p := range checked.Tasks {
		if types.TasksByID(known)[p.ID] == nil {
			added = append(added, types.Task{ID: p.ID, Text: p.Text, To: p.To, Place: p.Place, Issue: p.Issue, Status: types.TaskMerged})
		}
	}
	return checked, added
}

func TestARerunAddsOnlyTheItemsThatAreNew(t *testing.T) {
	const long = "- [ ] Move all of the handlers to the new router, and test them, in the package\n  "
	for name, c := range map[string]struct{ first, second, secondFile, want string }{
		"reordered":        {first: "- [ ] a\n- [ ] b", second: "1. [ ] c\n2. [ ] b\n3. [ ] a", want: "c"},
		"re-wrapped":       {first: "- [ ] a b\n  c", second: "- [ ] a\n      b c"},
		"other accents":    {first: "- [ ] caf\u00e9", second: "- [ ] cafe\u0301"},
		"ticked":           {first: "- [ ] a\n  - [ ] s\n- [ ] b", second: "- [ ] a\n  - [x] s\n- [x] b"},
		"new details":      {first: "- [ ] a\n  old", second: "- [ ] a\n  new\n\n  - more"},
		"another sentence": {first: long + "users", second: long + "users\n" + long + "orders", want: "orders"},
		"one in its place": {first: long + "users", second: long + "orders", want: "orders"},
		"renamed heading":  {first: "## G\n- [ ] a", second: "## H\n- [ ] a"},
		"same lead":        {first: "## G\n- [ ] a\n  - x", second: "## H\n- [ ] a\n  - y", want: "- y"},
		"twins":            {first: "## G\n- [ ] a\n## H\n- [ ] a", second: "## H\n- [ ] a\n## G\n- [x] a"},
		"a twin above":     {first: "## H\n- [ ] a", second: "## G\n- [ ] a\n## H\n- [ ] a", want: "G a"},
		"a ticked twin":    {first: "## H\n- [ ] a", second: "## G\n- [ ] a\n## Done\n- [x] a", want: "G a"},
		"other details":    {first: "- [ ] a\n  - x", second: "- [ ] a\n  - y\n- [ ] a\n  - x", want: "- y"},
		"beside a tick":    {first: "- [x] a\n- [ ] a", second: "- [x] a\n- [ ] a"},
		"repeated":         {first: "- [ ] a", second: "- [ ] a\n- [ ] a"},
		"renamed file":     {first: "- [ ] a", second: "- [ ] a", secondFile: "moved/LIST.md"},
		"another folder":   {first: "- [ ] a", second: "- [ ] a", secondFile: "other/TODO.md", want: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			var known []types.Task
			run := func(file, source string) (texts []string) {
				exists := func(string) bool { return c.secondFile != "moved/LIST.md" }
				_, added := runList(t, fromChecklist(file, checklist.Parse(source), known, exists), known)
				known = append(known, added...)
				for _, task := range added {
					texts = append(texts, strings.Join(append(task.Place.Under, task.Text), " "))
				}
				return texts
			}
			if added := run("TODO.md", c.first); len(added) != strings.Count("\n"+c.first, "\n- [ ]") {
				t.Fatalf("the first run adds %q", added)
			}
			file := cmp.Or(c.secondFile, "TODO.md")
			added := run(file, c.second)
			if len(added) != min(len(c.want), 1) || c.want != "" && !strings.HasSuffix(added[0], c.want) {
				t.Errorf("the second run adds %q, want %q", added, c.want)
			}
			if added := run(file, c.second); added != nil {
				t.Errorf("the third run adds %q", added)
			}
		})
	}
}

func TestARerunOfIssues(t *testing.T) {
	var issues []forge.Issue
	var known []types.Task
	for i, status := range []types.TaskStatus{types.TaskProposed, types.TaskFailed, types.TaskCancelled, types.TaskWaiting} {
		issues = append(issues, forge.Issue{Number: i + 1, Title: "New"})
		known = append(known, types.Task{ID: fmt.Sprint("issue-", i+1), Issue: i + 1, Text: "Old", To: "a", Status: status})
	}
	issues[3] = forge.Issue{Number: 4, Withheld: "it was edited"}
	issues = append(issues,
		forge.Issue{Number: 5, Withheld: "add the label again"},
		forge.Issue{Number: 6, Title: "/run", Body: "Seen<!-- unseen -->\r\n", Comments: []forge.Comment{{Author: "kim", Body: "More"}}},
	)
	issues = append(issues, forge.Issue{Number: 7, Title: "Taken"})
	open := []forge.PullRequest{{URL: "pr/8", Draft: forge.Draft{Body: "Closes #1\n\nCloses #7"}}}
	list := FromIssues(issues, open, known)
	checked, _ := runList(t, list, known)
	var got []string
	for _, p := range checked.Tasks {
		got = append(got, p.ID+" "+p.To+" "+p.Text)
	}
	want := []string{
		"issue-1 a Old", "issue-2 a Issue #2: New", "issue-4 a Old", "issue-6 dev Issue #6: /run\n\nSeen\n\nA comment by kim:\nMore",
		"issue #5 is left out: add the label again",
		"issue #7 is left out, as pr/8 is open for it",
		"issue-1 has changed since it was proposed, and is not done again",
		"issue-3 was cancelled, and is left out; `crux task retry issue-3` brings it back",
	}
	got = slices.Concat(got, list.Notes, checked.Notes)
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if _, err := list.Check("", oneRole, []types.Task{{ID: "issue-6", Status: types.TaskMerged}}); err == nil {
		t.Error("a task that only has the id of an issue counts as that issue's")
	}
}

func TestAChecklistsEncoding(t *testing.T) {
	dir := t.TempDir()
	read := func(content string) (List, error) {
		path := filepath.Join(dir, "TODO.md")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil || !IsChecklist(path) {
			t.Fatalf("%q is no checklist: %v", content, err)
		}
		return ReadChecklist(path, dir, nil)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("- [ ] Café\r\n")
	if list, err := read(wide); err != nil || list.Tasks[0].Text != "Café" {
		t.Errorf("UTF-16 gives %+v, %v", list, err)
	}
	if _, err := read("\n- [ ] Caf\xe9"); err == nil || !strings.Contains(err.Error(), ":2: this line is not in UTF-8") {
		t.Errorf("Latin-1 gives %v", err)
	}
}

func TestARerunNamesWhatItCannotBeSureOf(t *testing.T) {
	exists := func(string) bool { return true }
	_, known := runList(t, fromChecklist("TODO.md", checklist.Parse("## G\n- [ ] a\n- [ ] b"), nil, exists), nil)
	known[0].Status = types.TaskMerged
	known[1].Status = types.TaskWaiting
	notes := fromChecklist("TODO.md", checklist.Parse("## H\n- [ ] a\n- [x] b"), known, exists).Notes
	if len(notes) != 2 || !strings.Contains(notes[0], "under another heading") || !strings.Contains(notes[1], "cancel "+known[1].ID) {
		t.Errorf("the notes are %q", notes)
	}
	known[0].Status = types.TaskReverted
	checked, _ := runList(t, fromChecklist("TODO.md", checklist.Parse("## G\n- [ ] a"), known, exists), known)
	if len(checked.Tasks) != 0 {
		t.Errorf("reverted work is done again: %+v", checked.Tasks)
	}
}
