package node

import (
	"log"
	"regexp"
	"slices"

	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/redact"
	"crux/internal/task/forge/access"
)

var tokenShape = regexp.MustCompile(`^[A-Za-z0-9_.-]{20,}\s*$`)

// mayHoldToken keeps a hub from removing a setting, such as a proxy's, by calling it the forge's token.
func mayHoldToken(name string) bool {
	return redact.IsSecretName(name) || tokenShape.MatchString(environ.Get(name))
}

// withholdToken takes the variables of the hub's forge, and of the one in the node's own team file, out of
// this process's environment. The caller holds mu.
func (n *node) withholdToken(fromHub []string) {
	names := slices.DeleteFunc(slices.Clone(fromHub), func(name string) bool { return !mayHoldToken(name) })
	if n.config.Work.UsesForge() {
		names = append(names, access.TokenVariables(n.config.Work.Forge)...)
	}
	before := len(n.config.Withheld)
	n.config.Withhold(names...)
	if len(n.config.Withheld) == before {
		return
	}
	if err := n.config.Save(n.project.State(config.NodeAppliedFile)); err != nil {
		log.Print(err)
	}
}
