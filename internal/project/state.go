package project

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"crux/internal/fileutil"
)

// stateName is the folder, in git's own, for the project at the top of a checkout. It is
// not `crux`, in which git would look for the branches of that prefix.
const stateName = "crux-state"

// State returns a path in the folder that outlives a restart of the machine.
func (p Project) State(parts ...string) string {
	if lock := p.heldLock(); lock != nil {
		return filepath.Join(lock.state, filepath.Join(parts...))
	}
	return filepath.Join(p.findState(), filepath.Join(parts...))
}

// Home is the folder of an agent's connector, which holds its browser profile.
func (p Project) Home(agent string) string { return p.State("agents", Key(agent), "home") }

// Membership is the file that makes the folder a node's.
func (p Project) Membership() string { return p.State("node.json") }

// Log is the supervisor's log file.
func (p Project) Log() string { return p.State("supervisor.log") }

// PrepareState creates the state folder alone. A runtime folder is the sign of a team that was started.
func (p Project) PrepareState() error {
	if lock := p.heldLock(); lock != nil {
		return lock.Check() // a new folder would hide the loss of the old one
	}
	dir := p.State()
	if err := makePrivate(dir); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

// findState returns where the state is, or else where it belongs.
func (p Project) findState() string {
	// An outer checkout has it if `git init` has since been run in the project.
	places := p.statesInGit()
	for _, place := range append(places, p.stateInProject()) {
		if fileutil.Exists(place) {
			return place
		}
	}
	for _, place := range places {
		if earlier := p.stateUnderOldName(filepath.Dir(place)); earlier != "" {
			return earlier
		}
	}
	return p.preferredState()
}

// preferredState returns where the state belongs: out of the reach of `git clean`.
func (p Project) preferredState() string {
	places := p.statesInGit()
	if len(places) > 0 && unix.Access(filepath.Dir(places[0]), unix.W_OK) == nil {
		return places[0]
	}
	return p.stateInProject()
}

func (p Project) stateInProject() string { return filepath.Join(string(p), ".crux", "state") }

// statesInGit returns the state's place in each checkout that holds the project, nearest first.
func (p Project) statesInGit() (places []string) {
	for top := string(p); ; top = filepath.Dir(top) {
		dir := gitDir(top)
		switch {
		case dir == "":
		case top == string(p):
			places = append(places, filepath.Join(dir, stateName))
		default:
			inside, _ := filepath.Rel(top, string(p)) // both are absolute
			places = append(places, filepath.Join(dir, stateName+"-"+Key(inside)))
		}
		if top == filepath.Dir(top) {
			return places
		}
	}
}

// stateUnderOldName finds, in a git folder, the state of a project that was renamed within its checkout.
func (p Project) stateUnderOldName(gitDir string) string {
	if !fileutil.Exists(filepath.Join(string(p), ".crux")) {
		return ""
	}
	folder := fileutil.Identity(string(p))
	entries, _ := os.ReadDir(gitDir)
	for _, entry := range entries {
		dir := filepath.Join(gitDir, entry.Name())
		if folder != "" && strings.HasPrefix(entry.Name(), stateName+"-") && readIdentity(dir).Folder == folder {
			return dir
		}
	}
	return ""
}

// StrayStates returns, by their last paths, the states in the project's checkout whose projects are gone.
func (p Project) StrayStates() map[Project]string {
	orphaned := map[Project]string{}
	places := p.statesInGit()
	if len(places) == 0 {
		return orphaned
	}
	dir := filepath.Dir(places[0])
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		state := filepath.Join(dir, entry.Name())
		if !strings.HasPrefix(entry.Name(), stateName) {
			continue
		}
		// One that is not in its path's place has moved along with the checkout.
		root := readIdentity(state).Root
		if root != "" && root != p && root.preferredState() == state && !fileutil.Exists(filepath.Join(string(root), ".crux")) {
			orphaned[root] = state
		}
	}
	return orphaned
}

// StateIsExposed reports a state that `git clean` would delete.
func (p Project) StateIsExposed() bool {
	return p.State() == p.stateInProject() && p.preferredState() != p.stateInProject()
}
