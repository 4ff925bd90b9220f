package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crux/internal/fileutil"
	"crux/internal/project"
)

var (
	mergeModes  = []MergeMode{MergeAuto, MergeManual, MergePR}
	gatesSchema = listSchema(eitherSchema(sectionSchema(gateKeys), stringSchema))
)

// maxGateName is the length up to which a gate's command serves as its default name.
const maxGateName = 40

// readWorktreeRoot refuses a folder in the checkout, where the user's tools would find the worktrees.
func (d *decoder) readWorktreeRoot(v value) string {
	root := d.readFolder(v)
	if v.isNull() || v.Value == "" {
		return ""
	}
	top := fileutil.Resolve(cmp.Or(project.FindCheckout(d.cfg.Root), d.cfg.Root))
	if fileutil.Contains(top, fileutil.Resolve(root)) {
		beside, _ := filepath.Rel(fileutil.Resolve(d.cfg.Root), top+"-crux") // both are absolute
		d.fail(v, "%s is inside the checkout, where your own tools would find the worktrees; "+
			"name a folder outside it, such as %s, or remove %s", root, beside, v.key)
	}
	return root
}

func (d *decoder) readLocalPaths(v value) (paths []string) {
	for _, item := range d.wordItems(v) {
		path := d.readLine(item)
		if !filepath.IsLocal(path) || strings.HasPrefix(path, "~/") {
			d.fail(item, "%q is not inside the project; write a path such as .env", path)
		}
		paths = append(paths, path)
	}
	return paths
}

func (d *decoder) readGates(section value) (gates []Gate) {
	for i, item := range d.listItems(section, "- {name: test, run: make test}") {
		var gate Gate
		item.key = "this gate"
		if item.hasText() { // a bare command is short for {run: COMMAND}
			run := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: "run", Line: item.Line}
			item.Node = &yaml.Node{Kind: yaml.MappingNode, Line: item.Line, Content: []*yaml.Node{run, item.Node}}
		}
		d.decodeSection(item, gateKeys(&gate))
		if len(gate.Run) <= maxGateName && !strings.Contains(gate.Run, "\n") {
			gate.Name = cmp.Or(gate.Name, gate.Run)
		}
		gate.Name = cmp.Or(gate.Name, "gate "+strconv.Itoa(i+1))
		gates = append(gates, gate)
	}
	return gates
}

func (d *decoder) readReview(v value) string {
	if v.isNull() {
		return ""
	}
	return d.readAgentOrRole(v, slices.Concat(d.roles(), d.agentNames()))
}

// readMerge reads merge, which defaults to auto only if a gate or a reviewer checks the work.
func (d *decoder) readMerge(v value) MergeMode {
	switch {
	case !v.isNull():
		return readEnum(d, v, mergeModes)
	case len(d.cfg.Work.Gates) > 0 || d.cfg.Work.Review != "":
		return MergeAuto
	}
	return MergeManual
}
