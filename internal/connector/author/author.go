// Package author validates, saves, scaffolds and tests connectors, for the `crux connectors` commands and the
// web page. Start reading at Add; Try runs `crux connectors test`.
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

// ScriptError says why a script was rejected.
type ScriptError struct {
	// Line is 0 if the error is about the script as a whole.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (f *ScriptError) Error() string { return f.Message }

// Saved describes a script that has been written.
type Saved struct {
	ShortName string `json:"short_name"`
	Path      string `json:"path"`
	// Backups are the paths of the copies of what it replaced.
	Backups []string `json:"backups"`
	// ReplacesBuiltIn is true if the script overrides a built-in, so that upgrades of crux no longer change
	// this connector.
	ReplacesBuiltIn bool `json:"replaces_builtin"`
}

// checkScript loads a script in a worker, and checks its syntax, shape and short name. It reports a problem in
// the script as a *ScriptError.
func checkScript(ctx context.Context, script catalog.Script) (connector.Description, error) {
	if len(script.Source) > catalog.MaxSize {
		return connector.Description{}, &ScriptError{Message: fmt.Sprintf("%s is larger than %d MiB", script.Path, catalog.MaxSize>>20)}
	}
	description, err := connector.Describe(ctx, script)
	if ctx.Err() != nil {
		return description, ctx.Err()
	}
	if err != nil {
		return description, newScriptError(script, err)
	}
	if err := catalog.CheckName(description.ShortName); err != nil {
		return description, &ScriptError{Message: script.Path + ": " + err.Error()}
	}
	return description, nil
}

func newScriptError(script catalog.Script, err error) *ScriptError {
	scriptErr := &ScriptError{Message: err.Error()}
	// Compile can fail here, because a pattern must be valid UTF-8 and a path need not be.
	if position, err := regexp.Compile(regexp.QuoteMeta(script.Path) + `:(\d+)`); err == nil {
		if match := position.FindStringSubmatch(scriptErr.Message); match != nil {
			scriptErr.Line, _ = strconv.Atoi(match[1])
		}
	}
	return scriptErr
}

// Add validates a source and saves it as a user script under its short name. file is the script's name in error
// messages. If the user already has a script with that name, Add returns a *catalog.NameTakenError, unless
// replace selects the script to overwrite.
func Add(ctx context.Context, file, source string, replace *Choice) (Saved, error) {
	description, err := checkScript(ctx, catalog.Script{Origin: catalog.User, Path: file, Source: source})
	if err != nil {
		return Saved{}, err
	}
	return put(description.ShortName, source, replace)
}

// Update validates a new source for a script and saves it in the script's file. For a built-in, it saves a user
// script, as Add does.
func Update(ctx context.Context, script catalog.Script, source string, replace *Choice) (Saved, error) {
	script.Source = source
	description, err := checkScript(ctx, script)
	if err != nil {
		return Saved{}, err
	}
	if description.ShortName != script.ShortName {
		const format = "%s: short_name must stay %q; `crux connectors add FILE` saves a script under a new name"
		return Saved{}, &ScriptError{Message: fmt.Sprintf(format, script.Path, script.ShortName)}
	}
	if script.Origin == catalog.BuiltIn {
		return put(script.ShortName, source, replace)
	}
	backups, err := catalog.Rewrite(script)
	return newSaved(script, backups), err
}

func put(name, source string, replace *Choice) (Saved, error) {
	script, err := catalog.Put(name, source)
	taken, isTaken := errors.AsType[*catalog.NameTakenError](err)
	switch {
	case !isTaken:
		return newSaved(script, []string{}), err
	case replace != nil:
		choice := Choice{Name: name, Origin: catalog.User, Path: replace.Path, Revision: replace.Revision}
		if script, err = PickToChange(choice, "", Any); err != nil {
			return Saved{}, err
		}
	case len(taken.Scripts) == 1 && taken.Scripts[0].Source == source: // overwriting it loses nothing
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
	return Saved{
		ShortName:       script.ShortName,
		Path:            script.Path,
		Backups:         backups,
		ReplacesBuiltIn: script.Enabled && catalog.IsBuiltIn(script.ShortName),
	}
}

// IsScriptError reports whether err is, or wraps, a *ScriptError.
func IsScriptError(err error) bool {
	var fault *ScriptError
	return errors.As(err, &fault)
}
