package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"crux/internal/fileutil"
	"crux/internal/project"
)

var worktreeKeys = []key[Work]{
	{name: "base", set: func(d *decoder, v value, w *Work) { w.Base = d.readLabel(v) }},
	{name: "root", set: func(d *decoder, v value, w *Work) { w.Root = d.readWorktreeRoot(v) }},
	{name: "copy", holds: wordListSchema, set: func(d *decoder, v value, w *Work) { w.Copy = d.readLocalPaths(v) }},
	{name: "setup", set: func(d *decoder, v value, w *Work) { w.Setup = d.readShellCommand(v) }},
	{name: "setup_timeout", defaultValue: "10m", holds: durationSchema, set: func(d *decoder, v value, w *Work) { w.SetupTimeout = d.readDuration(v, time.Millisecond) }},
}

var gateKeys = []key[Gate]{
	{name: "run", required: "a shell command", set: func(d *decoder, v value, g *Gate) { g.Run = d.readShellCommand(v) }},
	{name: "name", set: func(d *decoder, v value, g *Gate) { g.Name = d.readLabel(v) }},
	{name: "timeout", defaultValue: "10m", holds: durationSchema, set: func(d *decoder, v value, g *Gate) { g.Timeout = d.readDuration(v, time.Millisecond) }},
}

var commitKeys = []key[Work]{
	{name: "hooks", defaultValue: "true", holds: boolSchema, set: func(d *decoder, v value, w *Work) { w.Hooks = d.readBool(v) }},
}

var taskKeys = []key[Work]{
	{name: "retries", defaultValue: "3", holds: intSchema(0, 1000), set: func(d *decoder, v value, w *Work) {
		if v.Value != "0" {
			w.Retries = d.readInt(v, 1000)
		}
	}},
	{name: "review_rounds", defaultValue: "3", holds: intSchema(1, 1000), set: func(d *decoder, v value, w *Work) { w.Rounds = d.readInt(v, 1000) }},
}

// readShellCommand reads a shell command.
func (d *decoder) readShellCommand(v value) string {
	if v.isNull() || v.Kind != yaml.SequenceNode {
		return d.readString(v)
	}
	d.fail(v, "%s is one shell command and no list; write it like \"npm ci && npm test\"", v.key)
	return ""
}

// readWorktreeRoot refuses a folder in the checkout, where the user's tools would find the worktrees.
func (d *decoder) readWorktreeRoot(v value) string {
	root := d.readFolder(v)
	if v.isNull() || v.Value == "" {
		return ""
	}
	top := fileutil.Resolve(cmp.Or(project.Checkout(d.cfg.Root), d.cfg.Root))
	if fileutil.Holds(top, fileutil.Resolve(root)) {
		beside, _ := filepath.Rel(fileutil.Resolve(d.cfg.Root), top+"-crux") // both are absolute
		d.fail(v, "%s is inside the checkout, where your own tools would find the worktrees; name a folder outside it, such as %s, or remove %s", root, beside, v.key)
	}
	return root
}

func (d *decoder) readLocalPaths(v value) (paths []string) {
	for _, item := range d.wordItems(v) {
		path := d.readLabel(item)
		if !filepath.IsLocal(path) || strings.HasPrefix(path, "~/") {
			d.fail(item, "%q is not inside the project; write a path such as .env", path)
		}
		paths = append(paths, path)
	}
	return paths
}

// readGates also takes a bare command for a gate.
func (d *decoder) readGates(section value, c *Config) {
	for i, item := range d.listItems(section, "- {name: test, run: make test}") {
		var gate Gate
		item.key = "this gate"
		if item.Kind == yaml.ScalarNode && !item.isNull() && item.Value != "" {
			item.Node = &yaml.Node{Kind: yaml.MappingNode, Line: item.Line, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!str", Value: "run", Line: item.Line}, item.Node}}
		}
		decode(d, item, gateKeys, &gate)
		if len(gate.Run) <= 40 && !strings.Contains(gate.Run, "\n") {
			gate.Name = cmp.Or(gate.Name, gate.Run)
		}
		gate.Name = cmp.Or(gate.Name, "gate "+strconv.Itoa(i+1))
		c.Work.Gates = append(c.Work.Gates, gate)
	}
}

func (d *decoder) readReview(v value, c *Config) {
	if !v.isNull() {
		c.Work.Review = d.readAgentOrRole(v, slices.Concat(d.roles(), d.agentNames()))
	}
}

func (d *decoder) readMerge(v value, c *Config) {
	c.Work.AutoMerge = len(c.Work.Gates) > 0 || c.Work.Review != ""
	if !v.isNull() {
		c.Work.AutoMerge = readEnum(d, v, mergeModes) == "auto"
	}
}
