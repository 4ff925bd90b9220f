package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

// allAgents is the word after @ that addresses the whole team.
const allAgents = "all"

const (
	// maxReplicas keeps a typo from opening a flood of panes.
	maxReplicas = 1000
	// maxAgents keeps a few lines with replicas from filling memory.
	maxAgents = 2000
)

var (
	permissions = []types.Permission{
		types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous,
	}
	restartPolicies = []types.RestartPolicy{types.RestartOnFailure, types.RestartAlways, types.RestartNever}
)

// agent is an entry of agents, before its replicas are made.
type agent struct {
	types.AgentConfig
	replicas int
	// pluginValue is the value of plugin, until readNodeAndPlugin validates it.
	pluginValue value
}

func (d *decoder) readAgents(section value) {
	d.replicas = map[string][]types.AgentConfig{}
	lines := map[string]int{} // by the name of an agent
	for _, e := range d.namedEntries(section, "lead: {plugin: …}") {
		a := d.readAgent(section, e)
		if len(d.cfg.Agents)+a.replicas > maxAgents {
			d.failAt(e.line, "with this one the team has over %d agents; use fewer replicas", maxAgents)
			return
		}
		members := a.replicate()
		if len(members) > 1 {
			d.replicas[e.name] = members
		}
		for _, m := range members {
			if line, taken := lines[m.Name]; taken {
				d.failAt(e.line, "with replicas numbered, this agent and the one on line %d are both named %q; rename one of them",
					line, m.Name)
			}
			lines[m.Name] = e.line
		}
		d.cfg.Agents = append(d.cfg.Agents, members...)
	}
	roles := d.roles()
	for _, role := range d.canMessageRoles {
		if !slices.Contains(roles, role.Value) {
			d.fail(role, "can_message names %q, which is no agent's role; %s", role.Value, suggest(role.Value, roles))
		}
	}
}

func (d *decoder) readAgent(section value, e entry) agent {
	if problem := nameProblem(e.name); problem != "" {
		d.failAt(e.line, "agent name %q %s", e.name, problem)
	}
	var a agent
	problemsBefore := len(d.problems)
	d.decodeSection(memberValue(section, "agent", e), agentKeys(&a))
	a.Name = e.name
	a.Role = cmp.Or(a.Role, e.name)
	missing := d.missingSetting(a.AgentConfig)
	if missing != "" && len(d.problems) == problemsBefore {
		d.failAt(e.line, "agent %q has %s", e.name, missing)
	}
	return a
}

func (a *agent) keepPluginValue(_ *decoder, v value) { a.pluginValue = v }

// readNodeAndPlugin reads node, and only then validates plugin, since a node may have
// plugins that this machine lacks.
func (a *agent) readNodeAndPlugin(d *decoder, v value) {
	a.Node = d.readLine(v)
	if a.pluginValue.Node != nil {
		a.Plugin = d.readPluginName(a.pluginValue, a.Node != "")
	}
	if a.Node == "" {
		return
	}
	if err := CheckNodeName(a.Node); err != nil {
		d.fail(v, "%v", err)
	} else if d.cfg.Hub == (Hub{}) {
		d.fail(v, "an agent on a node needs a hub; add hub: {listen: HOST:PORT}, with an address that %s can reach", a.Node)
	}
}

func (a *agent) readEnv(d *decoder, v value) {
	for _, e := range d.namedEntries(v, "NAME: value") {
		switch {
		case e.name == "" || strings.ContainsAny(e.name, "=:") || strings.ContainsFunc(e.name, unicode.IsControl):
			d.failAt(e.line, "%q cannot name a variable; write NAME: value, with a space after the colon", e.name)
		case e.value.isNull():
			a.Unset = append(a.Unset, e.name)
		default:
			if a.Env == nil {
				a.Env = map[string]string{}
			}
			a.Env[e.name] = d.readString(e.value)
		}
	}
	slices.Sort(a.Unset)
}

func (a *agent) replicate() []types.AgentConfig {
	if a.replicas == 1 {
		return []types.AgentConfig{a.AgentConfig}
	}
	members := make([]types.AgentConfig, a.replicas)
	for i := range members {
		m := a.AgentConfig
		m.Name = fmt.Sprintf("%s-%d", a.Name, i+1)
		m.Args = slices.Clone(a.Args)
		m.Env = maps.Clone(a.Env)
		m.Unset = slices.Clone(a.Unset)
		members[i] = m
	}
	return members
}

func (d *decoder) readRole(v value) string {
	if v.isNull() {
		return ""
	}
	text, ok := d.scalar(v)
	problem := nameProblem(text)
	if ok && problem != "" {
		d.fail(v, "role %q %s", text, problem)
	}
	return text
}

// readCanMessage leaves it to readAgents to check the roles, once all agents are known.
func (d *decoder) readCanMessage(v value) []string {
	if v.isNull() {
		return nil
	}
	roles := []string{}
	for _, item := range d.wordItems(v) {
		if role, ok := d.scalar(item); ok {
			roles = append(roles, role)
			d.canMessageRoles = append(d.canMessageRoles, item)
		}
	}
	return roles
}

// readAccount defaults to the name of the agent's adapter, also for an agent that uses
// that adapter's connector. For any other plugin there is no default.
func (a *agent) readAccount(d *decoder, v value) string {
	adapter := strings.TrimPrefix(a.Plugin, luaPrefix)
	if adapter == "claudecode" {
		adapter = "claude"
	}
	if d.isRegexPlugin(a.Plugin) || !slices.Contains(d.adapters, adapter) {
		return d.readLine(v)
	}
	return cmp.Or(d.readLine(v), adapter)
}

// readAllow takes a single command as a list of one.
func (d *decoder) readAllow(v value) (commands []string) {
	items := []value{v}
	if v.isNull() || v.Kind != yaml.ScalarNode {
		items = d.listItems(v, `["npm test", "go vet"]`)
	}
	for _, item := range items {
		command := strings.TrimSpace(d.readLine(item))
		if command == "" || strings.ContainsAny(command, "*;&|<>()`$") {
			d.fail(item, `allow takes the first words of plain commands, such as "npm test", and no pattern or shell syntax; change %q`,
				command)
		}
		commands = append(commands, command)
	}
	return commands
}

// CheckAgentName returns an error if name cannot be an agent's name.
func CheckAgentName(name string) error {
	if problem := nameProblem(name); problem != "" {
		return fmt.Errorf("the name %q %s", name, problem)
	}
	return nil
}

// nameProblem says why name cannot name an agent or a role, or returns "" if it can.
func nameProblem(name string) string {
	switch {
	case strings.TrimSpace(name) == "":
		return "is empty; write a word"
	case strings.ContainsFunc(name, unicode.IsControl):
		return "holds a line break or another control character; remove it"
	case name != strings.TrimSpace(name):
		return "starts or ends with a space; remove it"
	case name[0] == '@':
		return "starts with @, which addresses a whole role; remove it"
	case name[0] == '-':
		return "starts with -, which commands would read as a flag; remove it"
	case strings.EqualFold(name, types.User), strings.EqualFold(name, allAgents):
		return "is reserved; choose another"
	}
	return ""
}
