package initialize

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This file reads the CI's configuration into scripts. It ignores whatever it cannot decode.

// ciScript is one step of a CI job.
type ciScript struct {
	text      string
	dir       folder
	env       map[string]string
	condition string
	from      string
	line      int
}

type actionsStep struct {
	Run      yaml.Node
	Uses, If string
	Dir      string `yaml:"working-directory"`
	Env      map[string]string
}

type actionsDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

// readJobs returns the jobs of GitHub Actions, Gitea and Forgejo, which share one format, and of GitLab.
func readJobs(root folder) (jobs []ciJob) {
	for _, forge := range []string{".github", ".gitea", ".forgejo"} {
		names, _ := fs.Glob(os.DirFS(string(root)), forge+"/workflows/*.y*ml") // the pattern is well formed
		for _, name := range names {
			jobs = append(jobs, readWorkflow(root, name)...)
		}
	}
	return append(jobs, readGitLab(root, ".gitlab-ci.yml")...)
}

func readWorkflow(root folder, name string) (jobs []ciJob) {
	var workflow struct {
		On       yaml.Node
		Defaults actionsDefaults
		Jobs     map[string]struct {
			Defaults actionsDefaults
			Needs    yaml.Node
			Steps    []actionsStep
		}
	}
	_ = yaml.Unmarshal([]byte(root.readFile(name)), &workflow)
	scripts := func(id string) []ciScript {
		job := workflow.Jobs[id]
		return actionsScripts(root, name, cmp.Or(job.Defaults.Run.Dir, workflow.Defaults.Run.Dir), job.Steps, 3)
	}
	runsOnPullRequests := slices.ContainsFunc(scalars(&workflow.On), func(event *yaml.Node) bool { return event.Value == "pull_request" })
	for _, id := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		var earlier []ciScript
		needs := workflow.Jobs[id].Needs
		for _, needed := range scalars(&needs) {
			earlier = append(earlier, scripts(needed.Value)...)
		}
		jobs = append(jobs, newCIJob(root, earlier, scripts(id), runsOnPullRequests))
	}
	return jobs
}

// actionsScripts returns the scripts of some steps. It follows the repository's own
// composite actions, at most depth levels deep.
func actionsScripts(root folder, name, dir string, steps []actionsStep, depth int) (scripts []ciScript) {
	for _, step := range steps {
		if strings.HasPrefix(step.Uses, "./") && filepath.IsLocal(step.Uses) && depth > 0 {
			var action struct{ Runs struct{ Steps []actionsStep } }
			file := root.firstFile(step.Uses+"/action.yml", step.Uses+"/action.yaml")
			_ = yaml.Unmarshal([]byte(root.readFile(file)), &action)
			scripts = append(scripts, actionsScripts(root, file, "", action.Runs.Steps, depth-1)...)
		}
		if step.Run.Value != "" {
			scripts = append(scripts, ciScript{
				text: step.Run.Value, dir: root.sub(cmp.Or(step.Dir, dir)), env: step.Env, condition: step.If,
				from: root.path(name), line: step.Run.Line,
			})
		}
	}
	return scripts
}

type gitLabJob struct {
	Stage           string
	Extends, Script yaml.Node
	Before          yaml.Node `yaml:"before_script"`
}

func readGitLab(root folder, name string) (jobs []ciJob) {
	var nodes map[string]yaml.Node
	_ = yaml.Unmarshal([]byte(root.readFile(name)), &nodes)
	all := map[string]gitLabJob{}
	for id, node := range nodes {
		var job gitLabJob
		_ = node.Decode(&job)
		all[id] = job
	}
	// All the lines of a job run in one shell, so they are one script.
	scripts := func(id string) []ciScript {
		job := all[id]
		for _, parent := range append(scalars(&job.Extends), &yaml.Node{Value: "default"}) {
			if job.Before.IsZero() {
				job.Before = all[parent.Value].Before
			}
			if job.Script.IsZero() {
				job.Script = all[parent.Value].Script
			}
		}
		if job.Before.IsZero() {
			job.Before = nodes["before_script"]
		}
		whole := ciScript{dir: root, from: root.path(name), line: job.Script.Line}
		for _, line := range slices.Concat(scalars(&job.Before), scalars(&job.Script)) {
			whole.text += line.Value + "\n"
		}
		return []ciScript{whole}
	}
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(id string) bool { return strings.HasPrefix(id, ".") })
	var built []ciScript
	for _, id := range ids {
		if all[id].Stage == "build" {
			built = append(built, scripts(id)...)
		}
	}
	for _, id := range ids {
		jobs = append(jobs, newCIJob(root, built, scripts(id), true))
	}
	return jobs
}

// scalars returns a single value, a list's items or a mapping's keys. It follows aliases
// only to a fixed depth, since they can form a cycle.
func scalars(node *yaml.Node) []*yaml.Node {
	level := []*yaml.Node{node}
	for range 4 {
		var next []*yaml.Node
		for _, n := range level[:min(len(level), 1000)] {
			switch n.Kind {
			case yaml.ScalarNode:
				next = append(next, n)
			case yaml.AliasNode:
				next = append(next, n.Alias)
			case yaml.SequenceNode:
				next = append(next, n.Content...)
			case yaml.MappingNode:
				for pair := range slices.Chunk(n.Content, 2) {
					next = append(next, pair[0])
				}
			}
		}
		level = next
	}
	return level
}
