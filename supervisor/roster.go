package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/pkg/types"
)

const rosterFile = "roster.json"

// roster records how `crux add`, `crux remove` and `crux plan` have changed the team. It survives
// a crash of the supervisor, and ends with `crux down`.
type roster struct {
	Added    []addedMember `json:"Added"`
	Removed  []string      `json:"Removed"`
	Drafters []drafter     `json:"Drafters,omitempty"`
}

// addedMember is a member that has the settings of the team file's agent Like.
type addedMember struct {
	Name string `json:"Name"`
	Like string `json:"Like"`
}

func loadRoster(path string) (r roster, err error) {
	if err := fileutil.ReadJSON(path, &r); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("read %s: %w; `crux down` resets it", path, err)
	}
	return r, nil
}

func (r roster) save(path string) error { return fileutil.WriteJSON(path, r) }

func named(name string) func(types.AgentConfig) bool {
	return func(member types.AgentConfig) bool { return member.Name == name }
}

// members returns the team: the file's agents except the removed ones, and then the added ones.
func (r roster) members(cfg *config.Config) []types.AgentConfig {
	members := slices.DeleteFunc(slices.Clone(cfg.Agents), func(member types.AgentConfig) bool {
		return slices.Contains(r.Removed, member.Name)
	})
	for _, added := range r.Added {
		at := slices.IndexFunc(cfg.Agents, named(added.Like))
		if at >= 0 && !slices.ContainsFunc(members, named(added.Name)) {
			member := cfg.Agents[at]
			member.Name = added.Name
			members = append(members, member)
		}
	}
	for _, d := range r.Drafters {
		at := slices.IndexFunc(cfg.Agents, named(d.Like))
		if at >= 0 && !slices.ContainsFunc(members, named(d.Name)) {
			members = append(members, d.member(cfg.Agents[at]))
		}
	}
	return members
}

// drafterOf returns the drafter that a request with this key has started, or the zero value.
func (r roster) drafterOf(key string) drafter {
	if at := slices.IndexFunc(r.Drafters, func(d drafter) bool { return d.Key == key }); at >= 0 {
		return r.Drafters[at]
	}
	return drafter{}
}

// with returns the roster with one more member, which copies the agent or role named like.
func (r roster) with(name, like string, cfg *config.Config) (roster, error) {
	if err := config.CheckAgentName(name); err != nil {
		return r, types.Invalidf("%v", err)
	}
	if slices.ContainsFunc(r.members(cfg), named(name)) {
		return r, types.Invalidf("the team already has an agent named %q; pick another name", name)
	}
	if at := slices.IndexFunc(r.Added, func(added addedMember) bool { return added.Name == like }); at >= 0 {
		like = r.Added[at].Like
	}
	at := slices.IndexFunc(cfg.Agents, named(like))
	if at < 0 {
		at = slices.IndexFunc(cfg.Agents, func(member types.AgentConfig) bool { return member.Role == like })
	}
	if at < 0 {
		return r, types.Invalidf("no agent or role is named %q; `crux status` lists them", like)
	}
	r.Added = append(slices.Clone(r.Added), addedMember{Name: name, Like: cfg.Agents[at].Name})
	return r, nil
}

// without returns the roster with one member fewer.
func (r roster) without(name string) roster {
	added := slices.DeleteFunc(slices.Clone(r.Added), func(added addedMember) bool { return added.Name == name })
	drafters := slices.DeleteFunc(slices.Clone(r.Drafters), func(d drafter) bool { return d.Name == name })
	if len(added) == len(r.Added) && len(drafters) == len(r.Drafters) {
		r.Removed = append(slices.Clone(r.Removed), name)
	}
	r.Added = added
	r.Drafters = drafters
	return r
}

func (r roster) equal(other roster) bool {
	return slices.Equal(r.Added, other.Added) && slices.Equal(r.Removed, other.Removed) && slices.Equal(r.Drafters, other.Drafters)
}
