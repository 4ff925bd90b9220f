package configedit

import (
	"strings"

	"crux/pkg/types"
)

// Edited is the outcome of a change to a server.
type Edited struct {
	Saved
	Name string `json:"name"`
	// Project is the one folder that the change holds for, in Claude Code's main file.
	Project string `json:"project"`
	// Note says what else there is to know, such as why the change may have no effect.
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
	d, err := c.openTarget(t)
	if err != nil {
		return Edited{}, err
	}
	p := d.locate(t.Name, "")
	if t.Project != "" {
		if p, err = c.locateNewInProject(d, t.Name, t.Project); err != nil {
			return Edited{}, err
		}
	}
	if p.get() != nil {
		return Edited{}, types.Invalidf("%s already has %q; change it with `crux configs mcp set`", p, t.Name)
	}
	if s.Enabled != nil && *s.Enabled {
		if _, err := c.togglesOf(p); err != nil {
			s.Enabled = nil // which a new server is
		}
	}
	return c.applyServer(p, s, nil)
}

// SetServer changes the given fields of a server, and keeps the others.
func (c Configs) SetServer(t Target, s Server) (Edited, error) {
	if !s.hasCommand() && len(s.URL)+len(s.Env)+len(s.Headers) == 0 && s.Enabled == nil {
		return Edited{}, types.Invalidf("nothing to change: give a command, a URL, a variable, a header or whether it is enabled")
	}
	p, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	return c.applyServer(p, s, t.Seen)
}

// RemoveServer takes a server out.
func (c Configs) RemoveServer(t Target) (Edited, error) {
	p, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	before := p.fieldDigests()
	p.document.remove(p.path)
	if err := t.Seen.check(p, before); err != nil {
		return Edited{}, err
	}
	return p.save(nil)
}

func (c Configs) applyServer(p location, s Server, seen Revision) (Edited, error) {
	if err := s.validate(); err != nil {
		return Edited{}, err
	}
	reported := c.reconServer(p)
	argv, err := s.newArgv(p, reconArgv(reported), seen != nil)
	if err != nil {
		return Edited{}, err
	}
	before, lost := p.fieldDigests(), p.kindSpecificFields()
	wasLocal := p.isLocal()
	if err := p.apply(s, argv); err != nil {
		return Edited{}, err
	}
	var toggles []toggle
	if s.Enabled != nil {
		if toggles, err = c.setEnabled(p, reported, *s.Enabled); err != nil {
			return Edited{}, err
		}
	}
	if err := seen.check(p, before); err != nil {
		return Edited{}, err
	}
	if p.isLocal() != wasLocal && len(lost) > 0 && !s.Drop {
		return Edited{}, types.Invalidf("the other kind of server cannot have %s; pass --drop to delete that", strings.Join(lost, ", "))
	}
	edited, err := p.save(toggles)
	if !p.file.isServerFile() && reported.Name == "" {
		edited.Note = "the agent is not known to read MCP servers from " + p.file.path
	}
	return edited, err
}

// save writes the server's file, and the others that hold its toggles.
func (p location) save(toggles []toggle) (Edited, error) {
	edited := Edited{Name: p.name(), Project: p.project}
	drafts := []openFile{p.openFile}
	for _, t := range toggles {
		if t.file.path != p.file.path {
			drafts = append(drafts, t.openFile)
		}
		if t.project != "" {
			edited.Project = t.project
		}
	}
	contents := make([]string, len(drafts))
	for i, d := range drafts {
		var err error
		if contents[i], err = d.document.content(); err != nil {
			return Edited{}, d.file.withPath(err)
		}
	}
	for i, d := range drafts {
		saved, err := d.file.Write(contents[i], d.version)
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
