package author

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/connector/catalog"
	"crux/internal/fileutil"
)

// ErrAmbiguous means that a change could be meant for more than one file.
var ErrAmbiguous = errors.New("more than one file holds the connector")

// Choice selects a script by name. The other fields are optional filters.
type Choice struct {
	Name   string         `json:"name"`
	Origin catalog.Origin `json:"origin"`
	// Path is the script's path, or only its file name.
	Path string `json:"path"`
	// Revision is the catalog.Script.Revision of the source that the person saw.
	Revision string `json:"revision"`
}

func (c Choice) matches(script catalog.Script) bool {
	if c.Origin != "" && c.Origin != script.Origin {
		return false
	}
	if c.Path == "" || c.Path == script.Path || c.Path == filepath.Base(script.Path) {
		return true
	}
	// A link and its target count as two scripts, so only links in the folder's path are resolved.
	sameName := filepath.Base(c.Path) == filepath.Base(script.Path)
	return sameName && script.Origin != catalog.BuiltIn && fileutil.SameFile(filepath.Dir(c.Path), filepath.Dir(script.Path))
}

// Any is the isPreferred argument for a caller with no preference.
func Any(catalog.Script) bool { return true }

// Pick returns the chosen script, for reading. Among the matches it takes the preferred one with the highest
// precedence, or the highest of all if none is preferred.
func Pick(choice Choice, root string, isPreferred func(catalog.Script) bool) (catalog.Script, error) {
	scripts, err := candidates(choice, root)
	if err != nil {
		return catalog.Script{}, err
	}
	return best(scripts, isPreferred), nil
}

// PickToChange is like Pick, for a caller that will change the script. It returns an error if two files of the
// same origin match, or if the script has changed since choice.Revision.
func PickToChange(choice Choice, root string, isPreferred func(catalog.Script) bool) (catalog.Script, error) {
	scripts, err := candidates(choice, root)
	if err != nil {
		return catalog.Script{}, err
	}
	script := best(scripts, isPreferred)
	sameOrigin := slices.DeleteFunc(scripts, func(other catalog.Script) bool { return other.Origin != script.Origin })
	if len(sameOrigin) > 1 {
		files := strings.Join(catalog.Paths(sameOrigin), "\n  ")
		return catalog.Script{}, fmt.Errorf("%w %s; name one with --file:\n  %s", ErrAmbiguous, script.ShortName, files)
	}
	if choice.Revision != "" && choice.Revision != script.Revision() {
		return catalog.Script{}, fmt.Errorf("%s has changed meanwhile, and was left as it is", script.Path)
	}
	return script, nil
}

func candidates(choice Choice, root string) ([]catalog.Script, error) {
	scripts, err := catalog.FindAll(choice.Name, root)
	if err != nil {
		return nil, err
	}
	scripts = slices.DeleteFunc(scripts, func(script catalog.Script) bool { return !choice.matches(script) })
	if len(scripts) == 0 {
		return nil, fmt.Errorf("%w %q of that origin or in that file; see `crux connectors list`", catalog.ErrUnknown, choice.Name)
	}
	return scripts, nil
}

func best(scripts []catalog.Script, isPreferred func(catalog.Script) bool) catalog.Script {
	for _, script := range slices.Backward(scripts) {
		if isPreferred(script) {
			return script
		}
	}
	return scripts[len(scripts)-1]
}
