package config

import (
	"maps"
	"slices"
	"strings"
)

// route is an entry of routes. It becomes one Route for each sender.
type route struct {
	Route
	senders []string
}

func (d *decoder) readRoutes(section value) (routes []Route) {
	lines := map[Route]int{}
	for _, item := range d.listItems(section, "- {from: …, to: …}") {
		problemsBefore := len(d.problems)
		var r route
		item.key = "this route"
		d.decodeSection(item, routeKeys(&r))
		if len(d.problems) > problemsBefore || r.To == "" {
			continue
		}
		for _, sender := range r.senders {
			r.From = sender
			if line, isRepeat := lines[r.Route]; isRepeat {
				d.fail(item, "this route repeats the one on line %d, so replies would be sent twice; remove one of them", line)
			}
			lines[r.Route] = item.Line
			routes = append(routes, r.Route)
		}
	}
	return routes
}

// The router knows only agents and roles. A route may also name the key of an agent with
// replicas, so readSenders and readRecipient translate such a key to agents or a role.

// readSenders reads a route's from.
func (d *decoder) readSenders(v value) []string {
	name := d.readAgentOrRole(v, slices.Concat(d.agentNames(), d.roles(), d.replicaKeys()))
	if name == "" {
		return nil
	}
	if !d.isReplicaKey(name) {
		return []string{name}
	}
	if role, isExclusive := d.replicaRole(name); isExclusive {
		return []string{role}
	}
	var senders []string
	for _, a := range d.replicas[name] {
		senders = append(senders, a.Name)
	}
	return senders
}

// readRecipient reads a route's to.
func (d *decoder) readRecipient(v value) string {
	groups := slices.Concat(d.roles(), d.replicaKeys())
	choices := slices.Concat(d.agentNames(), groups, []string{"@" + allAgents})
	for _, group := range groups {
		choices = append(choices, "@"+group)
	}
	address := d.readAgentOrRole(v, choices)
	name, isBroadcast := strings.CutPrefix(address, "@")
	if !d.isReplicaKey(name) || isBroadcast && slices.Contains(d.roles(), name) {
		return address
	}
	role, isExclusive := d.replicaRole(name)
	if !isExclusive {
		d.fail(v, "the replicas of %q cannot be addressed alone, as other agents share their role %q; "+
			"give them another role, or write one of them, such as %q", name, role, d.replicas[name][0].Name)
	}
	return strings.TrimSuffix(address, name) + role
}

func (d *decoder) readAgentOrRole(v value, choices []string) string {
	text, ok := d.scalar(v)
	if !ok {
		return ""
	}
	name, ok := findChoice(text, choices)
	if !ok {
		d.fail(v, "%s %q is no agent or role; %s", v.key, text, suggest(text, choices))
	}
	return name
}

// isReplicaKey reports whether name is the key of an agent with replicas, and is neither
// their role nor an agent's name.
func (d *decoder) isReplicaKey(name string) bool {
	members := d.replicas[name]
	return members != nil && members[0].Role != name && !slices.Contains(d.agentNames(), name)
}

// replicaRole returns the role of a key's replicas, and whether it addresses only them.
func (d *decoder) replicaRole(key string) (role string, isExclusive bool) {
	role = d.replicas[key][0].Role
	reached := 0
	for _, a := range d.cfg.Agents {
		if a.Name == role {
			return role, false
		}
		if a.Role == role {
			reached++
		}
	}
	return role, reached == len(d.replicas[key])
}

func (d *decoder) agentNames() (names []string) {
	for _, a := range d.cfg.Agents {
		names = append(names, a.Name)
	}
	return names
}

func (d *decoder) roles() (roles []string) {
	for _, a := range d.cfg.Agents {
		roles = append(roles, a.Role)
	}
	return slices.Compact(roles)
}

func (d *decoder) replicaKeys() []string {
	return slices.Sorted(maps.Keys(d.replicas))
}
