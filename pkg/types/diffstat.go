package types

// DiffStat counts the files and the lines of a change.
type DiffStat struct {
	// Files has the first of the change's Count files. Added and Removed are the lines of all of them.
	Files   []ChangedFile `json:"files"`
	Count   int           `json:"count"`
	Added   int           `json:"added"`
	Removed int           `json:"removed"`
}

// ChangedFile is one file of a change.
type ChangedFile struct {
	Path string `json:"path"`
	// Status is "added", "deleted", "renamed" or "modified". OldPath is set for a file that is renamed.
	Status   string `json:"status"`
	OldPath  string `json:"old_path,omitempty"`
	Added    int    `json:"added"`
	Removed  int    `json:"removed"`
	IsBinary bool   `json:"binary,omitempty"`
}
