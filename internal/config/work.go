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

// Work is the way from a task to the base branch.
type Work struct {
	// Base is the branch that tasks start from and land on; "" for the one checked out.
	Base string
	// Root is the absolute path of the folder for worktrees; "" for the default.
	Root string
	// Copy lists ignored files, or patterns of them, relative to the project's folder.
	Copy []string
	// Setup is a shell command that readies a worktree.
	Setup        string
	SetupTimeout time.Duration
	Gates        []Gate
	// Review is the role or the agent that reviews; "" for none.
	Review string
	// AutoMerge merges a task that has passed without a person's word.
	AutoMerge bool
	// Hooks runs the repository's commit hooks on each task.
	Hooks bool
	// Retries bounds the failed gates and conflicts that go back to a task's agent,
	// and Rounds its reviews.
	Retries, Rounds int
}

// Gate is a shell command that work has to pass.
type Gate struct {
	Name, Run string
	Timeout   time.Duration
}

var worktreeKeys = []key[Work]{
	{name: "base", set: func(d *decoder, v value, w *Work) { w.Base = d.label(v) }},
	{name: "root", set: func(d *decoder, v value, w *Work) { w.Root = d.worktreeRoot(v) }},
	{name: "copy", holds: someWords, set: func(d *decoder, v value, w *Work) { w.Copy = d.localPaths(v) }},
	{name: "setup", set: func(d *decoder, v value, w *Work) { w.Setup = d.script(v) }},
	{name: "setup_timeout", fallback: "10m", holds: aDuration, set: func(d *decoder, v value, w *Work) { w.SetupTimeout = d.duration(v, time.Millisecond) }},
}

var gateKeys = []key[Gate]{
	{name: "run", need: "a shell command", set: func(d *decoder, v value, g *Gate) { g.Run = d.script(v) }},
	{name: "name", set: func(d *decoder, v value, g *Gate) { g.Name = d.label(v) }},
	{name: "timeout", fallback: "10m", holds: aDuration, set: func(d *decoder, v value, g *Gate) { g.Timeout = d.duration(v, time.Millisecond) }},
}

var commitKeys = []key[Work]{
	{name: "hooks", fallback: "true", holds: aFlag, set: func(d *decoder, v value, w *Work) { w.Hooks = d.flag(v) }},
}

var taskKeys = []key[Work]{
	{name: "retries", fallback: "3", holds: aCount(0, 1000), set: func(d *decoder, v value, w *Work) {
		if v.Value != "0" {
			w.Retries = d.count(v, 1000)
		}
	}},
	{name: "review_rounds", fallback: "3", holds: aCount(1, 1000), set: func(d *decoder, v value, w *Work) { w.Rounds = d.count(v, 1000) }},
}

// script reads a shell command.
func (d *decoder) script(v value) string {
	if v.null() || v.Kind != yaml.SequenceNode {
		return d.str(v)
	}
	d.fail(v, "%s is one shell command and no list; write it like \"npm ci && npm test\"", v.key)
	return ""
}

// worktreeRoot refuses a folder in the checkout, where the user's tools would find the worktrees.
func (d *decoder) worktreeRoot(v value) string {
	root := d.folder(v)
	if v.null() || v.Value == "" {
		return ""
	}
	top := fileutil.Resolve(cmp.Or(project.Checkout(d.cfg.Root), d.cfg.Root))
	if fileutil.Holds(top, fileutil.Resolve(root)) {
		beside, _ := filepath.Rel(fileutil.Resolve(d.cfg.Root), top+"-crux") // both are absolute
		d.fail(v, "%s is inside the checkout, where your own tools would find the worktrees; name a folder outside it, such as %s, or remove %s", root, beside, v.key)
	}
	return root
}

func (d *decoder) localPaths(v value) (paths []string) {
	for _, item := range d.words(v) {
		path := d.label(item)
		if !filepath.IsLocal(path) || strings.HasPrefix(path, "~/") {
			d.fail(item, "%q is not inside the project; write a path such as .env", path)
		}
		paths = append(paths, path)
	}
	return paths
}

// gates also takes a bare command for a gate.
func (d *decoder) gates(section value, c *Config) {
	for i, item := range d.items(section, "- {name: test, run: make test}") {
		var gate Gate
		item.key = "this gate"
		if item.Kind == yaml.ScalarNode && !item.null() && item.Value != "" {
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

func (d *decoder) review(v value, c *Config) {
	if !v.null() {
		c.Work.Review = d.somebody(v, slices.Concat(d.roles(), d.agentNames()))
	}
}

func (d *decoder) merge(v value, c *Config) {
	c.Work.AutoMerge = len(c.Work.Gates) > 0 || c.Work.Review != ""
	if !v.null() {
		c.Work.AutoMerge = oneOf(d, v, mergeModes) == "auto"
	}
}
