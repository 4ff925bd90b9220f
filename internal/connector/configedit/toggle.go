package configedit

import (
	"slices"
	"strings"

	"crux/internal/connector/recon"
	"crux/pkg/types"
)

// toggle is a setting that switches a server on and off.
type toggle struct {
	openFile
	// setting is recon's name for it, and project the one folder that it holds for, if any.
	setting, project string
	set              func(on bool)
}

// setEnabled switches a server, and returns the toggles that it used. It refuses if some
// other setting would keep the server as it is.
func (c Configs) setEnabled(p location, reported recon.Server, on bool) ([]toggle, error) {
	toggles, err := c.togglesOf(p)
	if err != nil {
		return nil, err
	}
	for _, other := range reported.SwitchedBy {
		isOurs := slices.ContainsFunc(toggles, func(t toggle) bool { return t.file.path == c.absPath(other.Path) && t.setting == other.Setting })
		if !isOurs && reported.Enabled != on {
			return nil, types.Invalidf("%q is switched by %s in %s; change it there", p.name(), other.Setting, other.Path)
		}
	}
	if !on {
		toggles = toggles[:1]
	}
	for _, t := range toggles {
		t.set(on)
	}
	return toggles, nil
}

// togglesOf lists the settings of a server that crux changes. The first is the one that
// it disables with.
func (c Configs) togglesOf(p location) ([]toggle, error) {
	switch c.connector {
	case "claudecode":
		return c.claudeToggles(p)
	case "gemini":
		return c.geminiToggles(p)
	case "cursor":
		return nil, types.Invalidf("this file cannot enable or disable the server; use `cursor-agent mcp enable` or `disable`")
	}
	return []toggle{{openFile: p.openFile, set: func(on bool) {
		if c.connector == "opencode" || p.file.format() == "toml" || p.get("enabled") != nil {
			p.document.set(appendKeys(p.path, "enabled"), on)
		} else {
			p.document.set(appendKeys(p.path, "disabled"), !on)
		}
	}}}, nil
}

// claudeToggles: Claude Code switches every server for one project at a time, in its main file.
func (c Configs) claudeToggles(p location) ([]toggle, error) {
	d, err := c.openUserFile(p, c.hasProjectSections)
	if err != nil {
		return nil, err
	}
	project := p.project
	if project == "" && p.file.project != "" {
		project = claudeProject(p.file.project)
	} else if project == "" {
		project = claudeProject(c.dir)
	}
	return []toggle{{d, "disabledMcpServers", project, func(on bool) {
		d.document.setListed([]string{"projects", project, "disabledMcpServers"}, p.name(), !on)
	}}}, nil
}

// geminiToggles: an extension's server is excluded in the user's settings, and
// `gemini mcp disable` has a file of its own.
func (c Configs) geminiToggles(p location) ([]toggle, error) {
	settings, err := c.openUserFile(p, File.isServerFile)
	if err != nil {
		return nil, err
	}
	toggles := []toggle{{settings, "mcp.excluded", "", func(on bool) {
		settings.document.setListed([]string{"mcp", "excluded"}, p.name(), !on)
	}}}
	for _, file := range c.filter(func(f File) bool { return strings.HasSuffix(f.path, "/mcp-server-enablement.json") }) {
		d, err := file.open()
		if err != nil {
			return nil, err
		}
		toggles = append(toggles, toggle{d, "enabled", "", func(bool) {
			d.document.remove([]string{strings.ToLower(p.name())})
		}})
	}
	return toggles, nil
}

// openUserFile returns the server's file if that suits, and else the user's main one.
func (c Configs) openUserFile(p location, suits func(File) bool) (openFile, error) {
	if suits(p.file) {
		return p.openFile, nil
	}
	main, err := c.mainFile()
	if err != nil || !suits(main) || main.project != "" {
		return openFile{}, types.Invalidf("%s has no settings of yours yet in which to switch a server; run the agent once", c.connector)
	}
	return main.open()
}

// setListed puts a name into the list at a path, or takes it out.
func (d *document) setListed(path []string, name string, in bool) {
	list, _ := d.get(path...).([]any)
	if has := slices.Contains(list, any(name)); in && !has {
		d.set(path, append(slices.Clone(list), name))
	} else if !in && has {
		d.set(path, slices.DeleteFunc(slices.Clone(list), func(other any) bool { return other == name }))
	}
}
