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

// maxAgents keeps a few lines with replicas from filling memory.
const maxAgents = 2000

// agent is an entry of agents, before its replicas are made.
type agent struct {
	types.AgentConfig
	replicas int
	// plugin is as written. Which names there are depends on the node.
	plugin value
}

func (d *decoder) readAgents(section value, c *Config) {
	d.replicas = map[string][]types.AgentConfig{}
	lines := map[string]int{}
	for _, e := range d.namedEntries(section, "lead: {plugin: …}") {
		if fault := nameProblem(e.name); fault != "" {
			d.failAt(e.line, "agent name %q %s", e.name, fault)
		}
		var a agent
		before := len(d.problems)
		decode(d, memberValue(section, "agent", e), agentKeys, &a)
		a.Name = e.name
		a.Role = cmp.Or(a.Role, e.name)
		if lack := d.missingSetting(a.AgentConfig); lack != "" && len(d.problems) == before {
			d.failAt(e.line, "agent %q has %s", e.name, lack)
		}

		if len(c.Agents)+a.replicas > maxAgents {
			d.failAt(e.line, "with this one the team has over %d agents; use fewer replicas", maxAgents)
			return
		}
		members := a.replicate()
		if len(members) > 1 {
			d.replicas[e.name] = members
		}
		for _, m := range members {
			if line, taken := lines[m.Name]; taken {
				d.failAt(e.line, "with replicas numbered, this agent and the one on line %d are both named %q; rename one of them", line, m.Name)
			}
			lines[m.Name] = e.line
		}
		c.Agents = append(c.Agents, members...)
	}
	for _, role := range d.canMessageRoles {
		if roles := d.roles(); !slices.Contains(roles, role.Value) {
			d.fail(role, "can_message names %q, which is no agent's role; %s", role.Value, suggest(role.Value, roles))
		}
	}
}

func (a agent) replicate() []types.AgentConfig {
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
	if fault := nameProblem(text); ok && fault != "" {
		d.fail(v, "role %q %s", text, fault)
	}
	return text
}

// readCanMessage reads can_message. Its roles are checked once all agents are known.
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

// readAccount defaults to the name of the agent's adapter, also where its connector
// reaches it. Other plugins share none.
func (d *decoder) readAccount(v value, plugin string) string {
	name := strings.TrimPrefix(plugin, luaPrefix)
	if name == "claudecode" {
		name = "claude"
	}
	if _, regex := d.cfg.Plugins[plugin]; regex || !slices.Contains(d.adapters, name) {
		return d.readLabel(v)
	}
	return cmp.Or(d.readLabel(v), name)
}

// readAllow reads allow, where one command alone is a list of one.
func (d *decoder) readAllow(v value) (commands []string) {
	items := []value{v}
	if v.isNull() || v.Kind != yaml.ScalarNode {
		items = d.listItems(v, `["npm test", "go vet"]`)
	}
	for _, item := range items {
		command := strings.TrimSpace(d.readLabel(item))
		if command == "" || strings.ContainsAny(command, "*;&|<>()`$") {
			d.fail(item, "allow takes the first words of plain commands, such as \"npm test\", and no pattern or shell syntax; change %q", command)
		}
		commands = append(commands, command)
	}
	return commands
}

// CheckName reports why a name cannot be an agent's.
func CheckName(name string) error {
	if fault := nameProblem(name); fault != "" {
		return fmt.Errorf("the name %q %s", name, fault)
	}
	return nil
}

// nameProblem says why a name cannot be an address, or "" if it can.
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
