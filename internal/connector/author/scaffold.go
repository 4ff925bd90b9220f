package author

import (
	"context"
	_ "embed" // for the scaffold
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crux/agents"
	"crux/internal/connector/catalog"
)

//go:embed scaffold.lua
var scaffoldSource string

// luarc has the Lua language server read the annotations, as Lua 5.1.
const luarc = `{
  "runtime.version": "Lua 5.1",
  "workspace.library": ["annotations"],
  "workspace.ignoreDir": ["backups"]
}
`

// scaffold returns the source of a connector that works as it is.
func scaffold(name string) (string, error) {
	if err := catalog.CheckName(name); err != nil {
		return "", &Fault{Message: err.Error()}
	}
	return strings.ReplaceAll(scaffoldSource, "SHORT_NAME", name), nil
}

// New saves a scaffold under a name that is free, with the annotations beside it.
func New(ctx context.Context, name string) (Saved, error) {
	source, err := scaffold(name)
	if err != nil {
		return Saved{}, err
	}
	dir, err := catalog.Dir()
	if err != nil {
		return Saved{}, err
	}
	_, unknown := catalog.FindAll(name, "")
	if _, missing := os.Lstat(filepath.Join(dir, name+".lua")); unknown == nil || missing == nil {
		return Saved{}, fmt.Errorf("there is a connector named %s already; choose another name, or run `crux connectors edit %[1]s`", name)
	}
	if err := writeAnnotations(dir); err != nil {
		return Saved{}, err
	}
	return Add(ctx, name+".lua", source, nil)
}

// writeAnnotations writes this crux's libraries and annotations where only an editor reads them.
func writeAnnotations(dir string) error {
	err := fs.WalkDir(agents.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == "." { // those are the built-ins
			return err
		}
		text, _ := agents.Files.ReadFile(path) // it is embedded
		return catalog.WriteFile(filepath.Join(dir, "annotations", path), string(text), 0o600)
	})
	settings := filepath.Join(dir, ".luarc.json")
	if _, missing := os.Lstat(settings); err != nil || missing == nil {
		return err
	}
	return catalog.WriteFile(settings, luarc, 0o600)
}
