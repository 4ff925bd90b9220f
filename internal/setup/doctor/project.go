package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/node"
	"crux/internal/config"
	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/setup"
	"crux/internal/store"
	"crux/pkg/types"
)

// statusTimeout is how long a supervisor may take to give its status.
const statusTimeout = 5 * time.Second

const changeSettings = "change the agent's settings in the team file"

// checkProject also returns the config, if there is a valid one.
func checkProject(ctx context.Context, dir string) (*config.Config, []Finding) {
	p, cfg, findings := checkConfig(dir)
	if p == "" {
		return nil, findings
	}
	team, err := fetchStatus(ctx, p)
	// A folder that was a node may have its own team by now, so what is running decides first.
	isNode := team.Node != "" || err != nil && node.HasJoined(p)
	if isNode {
		cfg = cmp.Or(cfg, config.Empty(string(p)))
		return cfg, append(findings, checkNode(ctx, p, cfg, team, err)...)
	}
	if cfg != nil {
		isRunning := !errors.Is(err, api.ErrNoSupervisor)
		findings = slices.Concat(findings, checkAgents(ctx, cfg), checkGit(ctx, cfg), checkHub(cfg.Hub, isRunning))
	}
	return cfg, slices.Concat(findings, checkStore(p), []Finding{checkSupervisor(p, team, err)}, checkNodes(team.Nodes))
}

// checkConfig returns an empty project for a folder that has no team and is not a node.
func checkConfig(dir string) (p project.Project, cfg *config.Config, findings []Finding) {
	path, err := config.Find(dir)
	if errors.Is(err, config.ErrNotFound) {
		dir, _ = filepath.Abs(dir)
		if dir, err := filepath.EvalSymlinks(dir); err == nil && node.HasJoined(project.Project(dir)) {
			finding := okFinding("config", "no team file here; a node needs one only for its own plugins")
			return project.Project(dir), nil, []Finding{finding}
		}
		return "", nil, []Finding{okFinding("config", "no team file here; `crux init` writes one")}
	} else if err != nil {
		return "", nil, []Finding{findingFromText("config", Failure, err.Error(), "check the folder's permissions")}
	}
	var problems config.Problems
	cfg, err = config.Load(path, pluginloader.Adapters())
	switch {
	case errors.As(err, &problems):
		for _, problem := range problems {
			text := config.Problems{problem}.Error()
			findings = append(findings, findingFromText("config", Failure, text, "correct it, and run `crux check`"))
		}
	case err != nil:
		findings = append(findings, findingFromText("config", Failure, err.Error(), "make it a file that you can read"))
	default:
		findings = append(findings, okFinding("config", "%s is valid", path))
	}
	return project.Project(config.Root(path)), cfg, findings
}

func checkAgents(ctx context.Context, cfg *config.Config) []Finding {
	local := localAgents(cfg.Agents)
	findings := findingsPerAgent("agents", Failure, local, func(agent types.AgentConfig) []string {
		plugin, err := pluginloader.ForAgent(agent.Plugin, cfg.Plugins)
		if err == nil && plugin.Script == "" { // connectors are checked below
			_, err = setup.FindProgram(ctx, plugin, agent)
		}
		if err != nil {
			return []string{err.Error()}
		}
		return nil
	})
	findings = append(findings, findingsPerAgent("agents", Warning, local, func(agent types.AgentConfig) []string {
		plugin, _ := pluginloader.ForAgent(agent.Plugin, cfg.Plugins) // an error is a failure above
		return checkConnector(ctx, plugin.Script, cfg.Root)
	})...)
	if len(findings) == 0 && len(local) > 0 {
		subject := "each agent"
		if len(local) < len(cfg.Agents) {
			subject = "each agent on this machine"
		}
		findings = []Finding{okFinding("agents", "%s has its program and its workdir", subject)}
	}
	return append(findings, findingsPerAgent("agents", Warning, cfg.Agents, func(agent types.AgentConfig) []string {
		plugin, err := pluginloader.ForAgent(agent.Plugin, cfg.Plugins)
		if err != nil {
			return nil // a failure above
		}
		return append(plugin.Check(agent), homePathWarnings(agent)...)
	})...)
}

// homePathWarnings warns of $HOME and ~ in places where a shell would expand them, but crux does not.
func homePathWarnings(agent types.AgentConfig) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(agent.Env)) {
		if strings.Contains(":"+agent.Env[name], ":$HOME/") {
			warnings = append(warnings, "$HOME stays as it is written in env."+name+"; write ~ or ${HOME}")
		}
	}
	hasTilde := func(arg string) bool { return strings.HasPrefix(arg, "~/") || strings.Contains(arg, "=~/") }
	if slices.Contains(pluginloader.Adapters(), agent.Plugin) && slices.ContainsFunc(agent.Args, hasTilde) {
		warnings = append(warnings, "no shell reads args, so a ~ in them stays as it is written; write the path in full")
	}
	return warnings
}

// checkConnector asks a connector whether its agent is installed, but never runs a script
// from the project. It can only warn, since an agent may set its own PATH.
func checkConnector(ctx context.Context, name, root string) []string {
	script, err := catalog.Find(name, root)
	if err != nil || script.Origin == catalog.Project {
		return nil
	}
	found, err := connector.CachedFingerprint(ctx, script)
	switch {
	case err != nil:
		return []string{fmt.Sprintf("%v; see `crux connectors test %s`", err, name)}
	case !found.Available && !found.Optional:
		return []string{fmt.Sprintf("the connector %s does not find its agent; install it, and see `crux scan`", name)}
	}
	return nil
}

// findingsPerAgent calls inspect for each agent. It returns one finding for each distinct
// text, which names all the agents that the text is about.
func findingsPerAgent(check string, level Level, agents []types.AgentConfig, inspect func(types.AgentConfig) []string) []Finding {
	var findings []Finding
	var texts []string
	names := map[string][]string{}
	for _, agent := range agents {
		for _, text := range inspect(agent) {
			if names[text] == nil {
				texts = append(texts, text)
			}
			names[text] = append(names[text], agent.Name)
		}
	}
	for _, text := range texts {
		const shown = 4
		who := names[text]
		if len(who) > shown {
			who = append(who[:shown-1:shown-1], fmt.Sprintf("%d more", len(who)-shown+1))
		}
		finding := findingFromText(check, level, text, changeSettings)
		finding.Message = strings.Join(who, ", ") + ": " + finding.Message
		findings = append(findings, finding)
	}
	return findings
}

func checkStore(p project.Project) []Finding {
	path := p.State(store.File)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	version, err := store.Check(path)
	if err != nil {
		return []Finding{findingFromText("store", Failure, err.Error(), "run `crux reset`, to start with no messages")}
	}
	if p.IsStateExposed() {
		const fix = "run `crux down` and `crux up`, which moves it"
		return []Finding{findingFromText("store", Warning, path+" is where `git clean -x` would delete it", fix)}
	}
	return []Finding{okFinding("store", "%s has format %d", path, version)}
}

func fetchStatus(ctx context.Context, p project.Project) (api.Team, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	return api.Status.Do(ctx, api.NewClient(p), api.StatusRequest{})
}

// checkSupervisor turns the result of fetchStatus into a finding.
func checkSupervisor(p project.Project, team api.Team, err error) Finding {
	const check = "supervisor"
	switch {
	case err == nil && len(team.Problems) > 0:
		return newFinding(check, Warning, fmt.Sprintf("process %d is running, and reports problems", team.Supervisor.PID),
			"see them in `crux status`")
	case err == nil:
		return okFinding(check, "process %d is running", team.Supervisor.PID)
	case errors.Is(err, api.ErrRestarting), errors.Is(err, api.ErrGivenUp):
		return findingFromText(check, Failure, err.Error(), "see "+p.LogFile())
	case errors.Is(err, context.DeadlineExceeded):
		return newFinding(check, Failure, fmt.Sprintf("it gave no answer within %s", statusTimeout),
			fmt.Sprintf("kill the process named in %s, and run `crux up`; the agents keep running", p.State("lock")))
	case !errors.Is(err, api.ErrNoSupervisor):
		return findingFromText(check, Failure, err.Error(), "see "+p.LogFile())
	}
	if pane.HasRunningAgents(p) {
		return newFinding(check, Failure, "it has crashed and left its agents running, so no message is delivered",
			fmt.Sprintf("`crux up` adopts them, and `crux down` stops them; %s may say why", p.LogFile()))
	}
	return okFinding(check, "not running")
}
