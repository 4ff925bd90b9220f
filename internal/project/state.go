package project

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"crux/internal/fileutil"
)

// stateName is the state's folder inside the git folder, for a project at the top of its checkout.
// It is not `crux`, because git would look there for the branches named crux/*.
const stateName = "crux-state"

// State returns a path in the state folder, which survives a restart of the machine.
func (p Project) State(parts ...string) string {
	if lock := p.heldLock(); lock != nil {
		return filepath.Join(lock.state, filepath.Join(parts...))
	}
	return filepath.Join(p.findState(), filepath.Join(parts...))
}

// ConnectorHome returns the folder of an agent's connector, which holds its browser profile.
func (p Project) ConnectorHome(agent string) string { return p.State("agents", Key(agent), "home") }

// MembershipFile returns the path of the file whose presence makes the project a node.
func (p Project) MembershipFile() string { return p.State("node.json") }

// LogFile returns the path of the supervisor's log.
func (p Project) LogFile() string { return p.State("supervisor.log") }

// PrepareState creates the state folder, but not the runtime folder, whose presence shows that a
// team was started.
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

// findState returns the existing state folder, or the preferred one if there is none.
func (p Project) findState() string {
	// The state may be in an outer checkout, if `git init` was run in the project later.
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

// preferredState returns where the state belongs: in the git folder if possible, where `git clean`
// does not delete it.
func (p Project) preferredState() string {
	places := p.statesInGit()
	if len(places) > 0 && unix.Access(filepath.Dir(places[0]), unix.W_OK) == nil {
		return places[0]
	}
	return p.stateInProject()
}

func (p Project) stateInProject() string { return filepath.Join(string(p), ".crux", "state") }

// statesInGit returns the path that the state would have in each checkout that contains the
// project, nearest first.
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

// stateUnderOldName searches a git folder for the state of a project that was renamed within its
// checkout.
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

// OrphanedStates returns the state folders in the project's checkout whose projects no longer
// exist, by each project's last path.
func (p Project) OrphanedStates() map[Project]string {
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
		// A state that is not at its recorded project's preferred path has moved with the checkout,
		// so its project may still exist.
		root := readIdentity(state).Root
		if root != "" && root != p && root.preferredState() == state && !fileutil.Exists(filepath.Join(string(root), ".crux")) {
			orphaned[root] = state
		}
	}
	return orphaned
}

// IsStateExposed reports whether `git clean` would delete the state, although a safer place exists.
func (p Project) IsStateExposed() bool {
	return p.State() == p.stateInProject() && p.preferredState() != p.stateInProject()
}
