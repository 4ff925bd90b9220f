package configedit

import (
	"strings"

	"crux/pkg/types"
)

// Edited is the result of a change to a server.
type Edited struct {
	Saved
	Name string `json:"name"`
	// Project is set if the change applies to one project only, in Claude Code's main file.
	Project string `json:"project"`
	// Note is a remark for the user, such as why the change may have no effect.
	Note string `json:"note"`
}

// AddServer adds a server that the file does not have yet.
func (c Configs) AddServer(t Target, s Server) (Edited, error) {
	if !s.hasCommand() && s.URL == "" {
		return Edited{}, types.Invalidf("a new server needs a command or a URL")
	}
	if !isValidName(t.Name) {
		return Edited{}, types.Invalidf("%q cannot be the name of a server", t.Name)
	}
	opened, err := c.openTarget(t)
	if err != nil {
		return Edited{}, err
	}
	loc := opened.locate(t.Name, "")
	if t.Project != "" {
		if loc, err = c.locateNewInProject(opened, t.Name, t.Project); err != nil {
			return Edited{}, err
		}
	}
	if loc.get() != nil {
		return Edited{}, types.Invalidf("%s already has %q; change it with `crux configs mcp set`", loc, t.Name)
	}
	if s.Enabled != nil && *s.Enabled {
		if _, err := c.togglesOf(loc); err != nil {
			s.Enabled = nil // a new server is enabled anyway
		}
	}
	return c.applyServer(loc, s, nil)
}

// SetServer changes the given fields of a server, and keeps the others.
func (c Configs) SetServer(t Target, s Server) (Edited, error) {
	if !s.hasCommand() && len(s.URL)+len(s.Env)+len(s.Headers) == 0 && s.Enabled == nil {
		return Edited{}, types.Invalidf("nothing to change: give a command, a URL, a variable, a header or whether it is enabled")
	}
	loc, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	return c.applyServer(loc, s, t.Seen)
}

// RemoveServer removes a server.
func (c Configs) RemoveServer(t Target) (Edited, error) {
	loc, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	before := loc.fieldDigests()
	loc.document.remove(loc.path)
	if err := t.Seen.check(loc, before); err != nil {
		return Edited{}, err
	}
	return loc.save(nil)
}

// applyServer writes the given fields to the server at a location, and saves the files.
func (c Configs) applyServer(loc location, s Server, seen Revision) (Edited, error) {
	if err := s.validate(); err != nil {
		return Edited{}, err
	}
	reported := c.reconServer(loc)
	argv, err := s.newArgv(loc, reconArgv(reported), seen != nil)
	if err != nil {
		return Edited{}, err
	}
	before := loc.fieldDigests()
	lost := loc.kindSpecificFields()
	wasLocal := loc.isLocal()
	if err := loc.apply(s, argv); err != nil {
		return Edited{}, err
	}
	var toggles []toggle
	if s.Enabled != nil {
		if toggles, err = c.setEnabled(loc, reported, *s.Enabled); err != nil {
			return Edited{}, err
		}
	}
	if err := seen.check(loc, before); err != nil {
		return Edited{}, err
	}
	if loc.isLocal() != wasLocal && len(lost) > 0 && !s.Drop {
		return Edited{}, types.Invalidf("the other kind of server cannot have %s; pass --drop to delete that", strings.Join(lost, ", "))
	}
	edited, err := loc.save(toggles)
	if !loc.file.isServerFile() && reported.Name == "" {
		edited.Note = "the agent is not known to read MCP servers from " + loc.file.path
	}
	return edited, err
}

// save writes the server's file, and any other file that holds one of its toggles.
func (loc location) save(toggles []toggle) (Edited, error) {
	edited := Edited{Name: loc.name(), Project: loc.project}
	files := []openFile{loc.openFile}
	for _, t := range toggles {
		if t.file.path != loc.file.path {
			files = append(files, t.openFile)
		}
		if t.project != "" {
			edited.Project = t.project
		}
	}
	contents := make([]string, len(files))
	for i, opened := range files {
		var err error
		if contents[i], err = opened.document.content(); err != nil {
			return Edited{}, opened.file.withPath(err)
		}
	}
	for i, opened := range files {
		saved, err := opened.file.Write(contents[i], opened.version)
		switch {
		case err != nil:
			return Edited{}, err
		case saved.Changed && edited.Changed:
			edited.Note = saved.Path + " was changed too; its backup is " + saved.Backup
		case saved.Changed || i == 0:
			edited.Saved = saved
		}
	}
	return edited, nil
}
