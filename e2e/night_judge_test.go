//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/e2e/fakeagent/coder"
	"crux/pkg/types"
)

// teammate is the author of the commits that the test itself makes on the base.
const teammate = "Sam"

// baseCommit is a commit of the base, as git and the project's own tests see it.
type baseCommit struct {
	id, author string
	changed    []string
	// failure is why the tests fail on it. If they pass, digest identifies its files.
	failure error
	digest  string
}

// nightEvidence is what a night is judged by. Only its events and asked come from crux.
type nightEvidence struct {
	script  coder.Script
	journal []coder.Entry
	// commits starts after the project's first. files has the lines of each file of the last, by path.
	commits []baseCommit
	files   map[string][]string

	events   []types.Event
	asked    map[string]string
	redBases int
}

func (n *night) gatherEvidence() nightEvidence {
	e := nightEvidence{script: n.script, journal: n.dir.Journal(), events: n.events(), asked: n.asked, redBases: n.redBases}
	clone := filepath.Join(n.logs, "clone")
	n.git("clone", "-q", "--branch", "main", n.root, clone)
	for _, record := range strings.Split(n.git("log", "main", "--reverse", "--no-renames", "--name-only", "--format=>%H %an"), ">")[2:] {
		words := strings.Fields(record)
		commit := baseCommit{id: words[0], author: words[1], changed: words[2:]}
		n.git("-C", clone, "checkout", "-q", commit.id)
		commit.digest, commit.failure = coder.Check(clone)
		e.commits = append(e.commits, commit)
	}
	e.files = map[string][]string{}
	for _, path := range strings.Fields(n.git("-C", clone, "ls-files", coder.Source)) {
		e.files[path] = strings.Split(strings.TrimSuffix(n.readFile(filepath.Join(clone, path)), "\n"), "\n")
	}
	return e
}

// judge returns what went wrong, by kind.
func (e nightEvidence) judge() map[string][]string {
	findings := map[string][]string{}
	for kind, find := range map[string]func() []string{
		"not merged once": e.findMiscounted, "out of order": e.findMisordered, "unchecked": e.findUnchecked,
		"lost work": e.findLost, "asked": e.findAsked, "wronged": e.findWronged,
	} {
		if found := find(); found != nil {
			findings[kind] = found
		}
	}
	return findings
}

// filesOf returns the files that a task's commit must change, in git's order. A task that is split has none.
func (e nightEvidence) filesOf(id string) []string {
	task := e.script.Tasks[id]
	if task.Parts != nil {
		return nil
	}
	files := coder.Files(id)
	if task.List != "" {
		files = append(files, coder.ListPath(task.List))
	}
	slices.Sort(files)
	return files
}

// commitsOf returns the positions of the commits that change a file of a module.
func (e nightEvidence) commitsOf(module string) (positions []int) {
	files := coder.Files(module)
	for i, commit := range e.commits {
		if slices.ContainsFunc(commit.changed, func(path string) bool { return slices.Contains(files, path) }) {
			positions = append(positions, i)
		}
	}
	return positions
}

// findMiscounted expects one commit for each task, with all of its work and nothing else, and no other commit.
func (e nightEvidence) findMiscounted() (found []string) {
	isClaimed := map[int]bool{}
	for id, task := range e.script.Tasks {
		if task.Parts != nil {
			continue
		}
		positions := e.commitsOf(id)
		if len(positions) != 1 {
			found = append(found, fmt.Sprintf("%s is in %d commits", id, len(positions)))
			continue
		}
		isClaimed[positions[0]] = true
		if changed := e.commits[positions[0]].changed; !slices.Equal(changed, e.filesOf(id)) {
			found = append(found, fmt.Sprintf("the commit of %s changes %q", id, changed))
		}
		list := e.files[coder.ListPath(task.List)]
		if task.List != "" && strings.Count(strings.Join(list, " "), id) != 1 {
			found = append(found, fmt.Sprintf("the list of %s is %q", id, list))
		}
	}
	for i, commit := range e.commits {
		if !isClaimed[i] && commit.author != teammate {
			found = append(found, fmt.Sprintf("%s is the commit of no task, and changes %q", commit.id, commit.changed))
		}
	}
	return found
}

func (e nightEvidence) findMisordered() (found []string) {
	for id, task := range e.script.Tasks {
		for _, needed := range task.Needs {
			own := e.commitsOf(id)
			earlier := e.commitsOf(needed)
			if own != nil && earlier != nil && own[0] <= earlier[0] {
				found = append(found, id+" is not after "+needed)
			}
		}
	}
	return found
}

// findUnchecked expects each commit that crux made to pass the tests, and the gate to have passed those very files.
func (e nightEvidence) findUnchecked() (found []string) {
	hasPassed := map[string]bool{}
	for _, entry := range e.journal {
		if entry.Kind == coder.GatePassed {
			hasPassed[entry.Text] = true
		}
	}
	for _, commit := range e.commits {
		switch {
		case commit.author == teammate:
		case commit.failure != nil:
			found = append(found, fmt.Sprintf("%s fails: %v", commit.id, commit.failure))
		case !hasPassed[commit.digest]:
			found = append(found, "the gate never passed the files of "+commit.id)
		}
	}
	return found
}

// findLost expects the base to have each line that an agent ever wrote.
func (e nightEvidence) findLost() (found []string) {
	for _, entry := range e.journal {
		hasLine := func(path string) bool { return slices.Contains(e.files[path], entry.Text) }
		if entry.Kind == coder.Wrote && !slices.ContainsFunc(coder.Files(entry.Task), hasLine) {
			found = append(found, entry.Text)
		}
	}
	return found
}

// findAsked expects no task to stop, even for a while, and no notice but one for each red base.
func (e nightEvidence) findAsked() (found []string) {
	for id, wait := range e.asked {
		found = append(found, id+" waited for a person: "+wait)
	}
	var notices []string
	for _, event := range e.events {
		status := types.TaskStatus(event.Status)
		switch {
		case event.Kind == types.EventTask && (status == types.TaskNeedsInput || status.HasEndedUnmerged()):
			found = append(found, fmt.Sprintf("%s was %s: %s", event.ID, status, event.Detail))
		case event.Kind == types.EventNotice && event.Cause != types.CauseIdle:
			notices = append(notices, fmt.Sprintf("the notice %s: %s", event.Cause, event.Detail))
		}
	}
	if len(notices) > e.redBases {
		found = append(found, notices...)
	}
	return found
}

func (e nightEvidence) findWronged() (found []string) {
	for _, entry := range e.journal {
		if entry.Kind == coder.Wronged {
			found = append(found, entry.Agent+" "+entry.Task+": "+entry.Text)
		}
	}
	return found
}

func (e nightEvidence) remedies() map[types.Remedy]int {
	counts := map[types.Remedy]int{}
	for _, event := range e.events {
		if event.Kind == types.EventRemedy {
			counts[event.Remedy]++
		}
	}
	return counts
}

// wastedTurns counts the turns beyond the first of each task, by what made each necessary.
func (e nightEvidence) wastedTurns() map[string]int {
	counts := map[string]int{}
	// causes holds, for each task that has had a turn, what cut its last turn short, or "" if nothing did.
	causes := map[string]string{}
	for _, entry := range e.journal {
		switch entry.Kind {
		case coder.Informed:
			counts["news of a part"]++
		case coder.Prompted:
			if cause, hadTurn := causes[entry.Task]; hadTurn {
				counts[cmp.Or(cause, whySentBack(entry.Text))]++
			}
			causes[entry.Task] = "killed"
		case coder.Struck, coder.Refused:
			causes[entry.Task] = entry.Text
		case coder.Finished:
			causes[entry.Task] = ""
		}
	}
	return counts
}

// whySentBack reads the prompt that follows a finished turn, as its agent would.
func whySentBack(prompt string) string {
	switch {
	case strings.Contains(prompt, coder.BrokenFailure) || strings.Contains(prompt, coder.OutageFailure):
		return "red base"
	case strings.Contains(prompt, coder.FlakyFailure):
		return "flaky gate"
	case strings.Contains(prompt, "conflict"):
		return "conflict"
	}
	return "killed" // before crux had seen the turn end
}
