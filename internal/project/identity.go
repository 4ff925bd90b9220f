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

// identity is what a state folder knows of its project, as of the last start.
type identity struct {
	ID   string  `json:"ID"`
	Root Project `json:"Root"`
	// Folder is Root's files.Identity.
	Folder string `json:"Folder"`
	// From is the path of another folder that had this state, until a supervisor has dealt with that.
	From Project `json:"From,omitempty"`
}

func readIdentity(state string) identity {
	var stored identity
	data, _ := fileutil.ReadSettings(filepath.Join(state, identityFile))
	if json.Unmarshal(data, &stored) != nil {
		return identity{}
	}
	// The id goes into paths, and a clone can bring a state folder along.
	if _, err := hex.DecodeString(stored.ID); err != nil || len(stored.ID) != len(Key("")) {
		return identity{}
	}
	return stored
}

func (i identity) save(state string) error {
	if readIdentity(state) == i {
		return nil
	}
	data, _ := json.Marshal(i) // strings alone
	return fileutil.Replace(filepath.Join(state, identityFile), data, 0o600)
}

// At returns the project in a folder whose links are resolved. One folder can have several
// such paths, as on a disk that ignores case, and the one that it last started under counts.
func At(dir string) Project {
	p := Project(dir)
	known := readIdentity(p.State()).Root
	if known != p && fileutil.Same(string(known), dir) && fileutil.Resolve(string(known)) == string(known) {
		return known
	}
	return p
}

// OfAgent returns the project of the agent that this process runs in, or "". It follows
// a project that has moved since the agent's launch.
func OfAgent() Project {
	p := Project(os.Getenv(RootVariable))
	if p == "" || fileutil.Exists(p.State()) {
		return p
	}
	return cmp.Or(projectWithID(Key(string(p))), p)
}

// ID names the project's sockets and marks its processes. It is the key of the project's
// path. It is stored too, and so stays for as long as anything runs in a project that has moved.
func (p Project) ID() string {
	if lock := p.heldLock(); lock != nil {
		return lock.id
	}
	stored := readIdentity(p.State())
	return p.unusedID(cmp.Or(stored.ID, Key(string(p))), stored.Root)
}

// unusedID returns id unless another project has it: the original of which this one is a
// copy, or one that has moved away from this path.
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
	return readIdentity(theirs).ID == id && !fileutil.Same(theirs, p.State())
}
