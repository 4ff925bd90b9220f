package project

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
)

const identityFile = "project.json"

// identity is what a state folder records about its project, as of the last start.
type identity struct {
	ID   string  `json:"ID"`
	Root Project `json:"Root"`
	// Folder is the fileutil.Identity of Root.
	Folder string `json:"Folder"`
	// From is the path of another folder that used this state before. It is set until a supervisor
	// has handled that (see Lock.InheritedFrom).
	From Project `json:"From,omitempty"`
}

func readIdentity(state string) identity {
	var stored identity
	data, _ := fileutil.ReadSettings(filepath.Join(state, identityFile))
	if json.Unmarshal(data, &stored) != nil {
		return identity{}
	}
	// The id becomes part of paths, and a cloned project can bring its own state folder, so it is
	// validated.
	if _, err := hex.DecodeString(stored.ID); err != nil || len(stored.ID) != len(Key("")) {
		return identity{}
	}
	return stored
}

func (i identity) save(state string) error {
	if readIdentity(state) == i {
		return nil
	}
	return fileutil.WriteJSON(filepath.Join(state, identityFile), i)
}

// At returns the project in dir, whose symlinks must be resolved. A folder can still have several
// paths, as on a disk that ignores case. At picks the path under which the project last started.
func At(dir string) Project {
	p := Project(dir)
	known := readIdentity(p.State()).Root
	if known != p && fileutil.SameFile(string(known), dir) && fileutil.Resolve(string(known)) == string(known) {
		return known
	}
	return p
}

// OfAgent returns the project of the agent in which this process runs, or "". It also finds a
// project that has moved since the agent started.
func OfAgent() Project {
	p := Project(os.Getenv(RootVariable))
	if p == "" || fileutil.Exists(p.State()) {
		return p
	}
	return cmp.Or(projectWithID(Key(string(p))), p)
}

// ID returns the id that names the project's sockets and marks its processes. It is the Key of the
// project's path. It is also stored, so that a moved project keeps its old id while any of its
// processes run.
func (p Project) ID() string {
	if lock := p.heldLock(); lock != nil {
		return lock.id
	}
	stored := readIdentity(p.State())
	return p.unusedID(cmp.Or(stored.ID, Key(string(p))), stored.Root)
}

// unusedID returns id, or derives a new one if another project has it. That may be the original of
// which this project is a copy, or a project that has moved away from this path.
func (p Project) unusedID(id string, origin Project) string {
	for p.isIDTakenBy(id, projectWithID(id)) || p.isIDTakenBy(id, origin) {
		id = Key(id + string(p))
	}
	return id
}

func (p Project) isIDTakenBy(id string, other Project) bool {
	if other == "" || other == p {
		return false
	}
	theirs := other.State()
	return readIdentity(theirs).ID == id && !fileutil.SameFile(theirs, p.State())
}
