package author

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"crux/internal/connector/catalog"
	"crux/internal/connector/luavm"
)

// Entry is a script as a list shows it.
type Entry struct {
	catalog.Script
	Name    string `json:"name"`
	BuiltIn bool   `json:"builtin"`
	// Version is crux's version for a built-in, and "" for other scripts.
	Version string `json:"version"`
	// Line is the line that Error refers to, or 0.
	Line int `json:"line"`
}

// List describes every script, without its source. version is crux's version. With an error, List still returns
// the scripts that it could list.
func List(ctx context.Context, root, version string) ([]Entry, error) {
	scripts, err := catalog.List(root)
	entries := make([]Entry, len(scripts))
	var group sync.WaitGroup
	for i, script := range scripts {
		group.Go(func() {
			entries[i] = Inspect(ctx, script, version)
			entries[i].Source = ""
		})
	}
	group.Wait()
	return entries, cmp.Or(ctx.Err(), err)
}

// Inspect describes one script. A project's script or a disabled user script is only parsed, because the user
// has not chosen to run it.
func Inspect(ctx context.Context, script catalog.Script, version string) Entry {
	entry := Entry{Script: script, Name: script.ShortName, BuiltIn: script.Origin == catalog.BuiltIn}
	if entry.BuiltIn {
		entry.Version = version
	}
	var err error
	switch {
	case script.Error != "":
	case script.Origin == catalog.Project || !script.Enabled && !entry.BuiltIn:
		err = luavm.CheckSyntax(script.Path, script.Source)
	default:
		description, checkErr := checkScript(ctx, script)
		entry.Name = cmp.Or(description.Name, entry.Name)
		err = checkErr
		if err == nil && description.ShortName != script.ShortName {
			err = fmt.Errorf("%s computes its short_name; write it out, as short_name = %q", script.Path, description.ShortName)
		}
	}
	if err != nil {
		scriptErr := newScriptError(script, err)
		entry.Error = scriptErr.Message
		entry.Line = scriptErr.Line
	}
	return entry
}
