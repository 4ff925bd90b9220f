// Package author checks, saves, scaffolds and tries out connectors, for every
// front end that manages them.
package author

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
)

// Fault is why a script was refused.
type Fault struct {
	// Line is 0 for a fault of the script as a whole.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (f *Fault) Error() string { return f.Message }

// Saved tells of a script that has been written.
type Saved struct {
	ShortName string `json:"short_name"`
	Path      string `json:"path"`
	// Backups hold what it replaced.
	Backups []string `json:"backups"`
	// ReplacesBuiltIn says that upgrades of crux no longer reach this connector.
	ReplacesBuiltIn bool `json:"replaces_builtin"`
}

// checkScript loads a script apart from this process, and checks its syntax, shape and
// short name. What is wrong with the script comes as a *Fault.
func checkScript(ctx context.Context, script catalog.Script) (connector.Description, error) {
	if len(script.Source) > catalog.MaxSize {
		return connector.Description{}, &Fault{Message: fmt.Sprintf("%s is larger than %d MiB", script.Path, catalog.MaxSize>>20)}
	}
	description, err := connector.Describe(ctx, script)
	if ctx.Err() != nil {
		return description, ctx.Err()
	} else if err != nil {
		return description, newScriptError(script, err)
	}
	if err := catalog.CheckName(description.ShortName); err != nil {
		return description, &Fault{Message: script.Path + ": " + err.Error()}
	}
	return description, nil
}

func newScriptError(script catalog.Script, err error) *Fault {
	scriptErr := &Fault{Message: err.Error()}
	// A path need not be valid UTF-8, which a pattern must be.
	if position, err := regexp.Compile(regexp.QuoteMeta(script.Path) + `:(\d+)`); err == nil {
		if match := position.FindStringSubmatch(scriptErr.Message); match != nil {
			scriptErr.Line, _ = strconv.Atoi(match[1])
		}
	}
	return scriptErr
}

// Add checks a source and saves it as the user's own, under its short name. Errors
// call it file. If they have a script of that name, it gives a *catalog.TakenError,
// unless replace says that this one is to go.
func Add(ctx context.Context, file, source string, replace *Choice) (Saved, error) {
	description, err := checkScript(ctx, catalog.Script{Origin: catalog.User, Path: file, Source: source})
	if err != nil {
		return Saved{}, err
	}
	return put(description.ShortName, source, replace)
}

// Update checks a new source for a script and saves it in its place. That of a
// built-in becomes a script of the user's, as with Add.
func Update(ctx context.Context, script catalog.Script, source string, replace *Choice) (Saved, error) {
	script.Source = source
	description, err := checkScript(ctx, script)
	if err != nil {
		return Saved{}, err
	}
	if description.ShortName != script.ShortName {
		return Saved{}, &Fault{Message: fmt.Sprintf("%s: short_name must stay %q; `crux connectors add FILE` saves a script under a new name", script.Path, script.ShortName)}
	}
	if script.Origin == catalog.BuiltIn {
		return put(script.ShortName, source, replace)
	}
	backups, err := catalog.Rewrite(script)
	return newSaved(script, backups), err
}

func put(name, source string, replace *Choice) (Saved, error) {
	script, err := catalog.Put(name, source)
	taken, isTaken := errors.AsType[*catalog.TakenError](err)
	switch {
	case !isTaken:
		return newSaved(script, []string{}), err
	case replace != nil:
		choice := Choice{Name: name, Origin: catalog.User, Path: replace.Path, Revision: replace.Revision}
		if script, err = PickToChange(choice, "", Any); err != nil {
			return Saved{}, err
		}
	case len(taken.Scripts) == 1 && taken.Scripts[0].Source == source: // nothing is lost
		script = taken.Scripts[0]
	default:
		return Saved{}, err
	}
	script.Source = source
	script.Enabled = true
	backups, err := catalog.Rewrite(script)
	if err != nil {
		return Saved{}, err
	}
	return newSaved(script, backups), catalog.SetEnabled(script, true)
}

func newSaved(script catalog.Script, backups []string) Saved {
	return Saved{ShortName: script.ShortName, Path: script.Path, Backups: backups, ReplacesBuiltIn: script.Enabled && catalog.IsBuiltIn(script.ShortName)}
}

// IsFault reports whether an error is about a script's source.
func IsFault(err error) bool {
	var fault *Fault
	return errors.As(err, &fault)
}
