package configedit

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/connector/recon"
	"crux/pkg/types"
)

// toggle is a setting that switches a server on and off.
type toggle struct {
	openFile
	// setting is recon's name for the toggle. project is set if it applies to one project only.
	setting, project string
	set              func(on bool)
}

// setEnabled enables or disables a server, and returns the toggles that it used. It fails if
// a setting that crux does not edit would keep the server as it is.
func (c Configs) setEnabled(loc location, reported recon.Server, on bool) ([]toggle, error) {
	toggles, err := c.togglesOf(loc)
	if err != nil {
		return nil, err
	}
	for _, other := range reported.SwitchedBy {
		isOurs := slices.ContainsFunc(toggles, func(t toggle) bool {
			return t.file.path == c.absPath(other.Path) && t.setting == other.Setting
		})
		if !isOurs && reported.Enabled != on {
			return nil, types.Invalidf("%q is switched by %s in %s; change it there", loc.name(), other.Setting, other.Path)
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

// togglesOf lists the toggles that crux edits for a server. Disabling uses only the first.
func (c Configs) togglesOf(loc location) ([]toggle, error) {
	switch c.connector {
	case "claudecode":
		return c.claudeToggles(loc)
	case "gemini":
		return c.geminiToggles(loc)
	case "cursor":
		return nil, types.Invalidf("this file cannot enable or disable the server; use `cursor-agent mcp enable` or `disable`")
	}
	return []toggle{{openFile: loc.openFile, set: func(on bool) {
		if c.connector == "opencode" || loc.file.format() == "toml" || loc.get("enabled") != nil {
			loc.set("enabled", on)
		} else {
			loc.set("disabled", !on)
		}
	}}}, nil
}

// claudeToggles returns the list in Claude Code's main file that disables servers for one project.
// Claude Code has no toggle for all projects.
func (c Configs) claudeToggles(loc location) ([]toggle, error) {
	opened, err := c.openUserFile(loc, c.hasProjectSections)
	if err != nil {
		return nil, err
	}
	project := loc.project
	if project == "" {
		project = claudeProject(cmp.Or(loc.file.project, c.dir))
	}
	return []toggle{{opened, "disabledMcpServers", project, func(on bool) {
		opened.document.setListed([]string{"projects", project, "disabledMcpServers"}, loc.name(), !on)
	}}}, nil
}

// geminiToggles returns mcp.excluded in the settings, which for an extension's server are the
// user's, and the separate file that `gemini mcp disable` writes.
func (c Configs) geminiToggles(loc location) ([]toggle, error) {
	settings, err := c.openUserFile(loc, File.isServerFile)
	if err != nil {
		return nil, err
	}
	toggles := []toggle{{settings, "mcp.excluded", "", func(on bool) {
		settings.document.setListed([]string{"mcp", "excluded"}, loc.name(), !on)
	}}}
	for _, file := range c.filter(func(f File) bool { return strings.HasSuffix(f.path, "/mcp-server-enablement.json") }) {
		opened, err := file.open()
		if err != nil {
			return nil, err
		}
		toggles = append(toggles, toggle{opened, "enabled", "", func(bool) {
			opened.document.remove([]string{strings.ToLower(loc.name())})
		}})
	}
	return toggles, nil
}

// openUserFile returns the server's file if it suits, and otherwise opens the user's main file.
func (c Configs) openUserFile(loc location, suits func(File) bool) (openFile, error) {
	if suits(loc.file) {
		return loc.openFile, nil
	}
	main, err := c.mainFile()
	if err != nil || !suits(main) || main.project != "" {
		return openFile{}, types.Invalidf("%s has no settings of yours yet in which to switch a server; "+
			"run the agent once", c.connector)
	}
	return main.open()
}

// setListed adds a name to the list at a path, or removes it.
func (d *document) setListed(path []string, name string, listed bool) {
	list, _ := d.get(path...).([]any)
	wasListed := slices.Contains(list, any(name))
	if listed && !wasListed {
		d.set(path, append(slices.Clone(list), name))
	} else if !listed && wasListed {
		d.set(path, slices.DeleteFunc(slices.Clone(list), func(other any) bool { return other == name }))
	}
}
