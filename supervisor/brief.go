package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"crux/pkg/types"
)

// maxBriefTeammates is how many teammates a brief names.
const maxBriefTeammates = 12

// brief returns the text that tells an agent who it is, who its teammates are and how to reach
// them. A connector may drive an agent that has no tools, such as a web page.
func brief(member types.AgentConfig, team []types.AgentConfig, isConnector bool) string {
	var mates []string
	for _, mate := range team {
		mayMessage := member.CanMessage == nil || slices.Contains(member.CanMessage, mate.Role)
		if mate.Name != member.Name && mayMessage && !mate.IsDrafter && len(mates) < maxBriefTeammates {
			mates = append(mates, fmt.Sprintf("%q (%s)", mate.Name, mate.Role))
		}
	}
	text := fmt.Sprintf("You are %q, with the role %q, in a team of agents that crux runs for the user. "+
		"A message that crux delivers starts with a line that names its sender. "+
		"Your final answer in that turn is the reply and reaches the sender by itself, so make it complete and do not also send it.",
		member.Name, member.Role)
	if len(mates) == 0 {
		return text
	}
	if !member.Worktree && hasWorktrees(team) {
		text += " Some teammates have git worktrees of their own: " +
			"what they change reaches the project only as a task, which the tool add_tasks gives them."
	}
	if isConnector {
		text += " The rest holds only if you have tools from an MCP server named crux."
	}
	return text + " Teammates that you can address include " + strings.Join(mates, ", ") + ". " +
		"Use the tools of the MCP server crux: team lists everyone and your open work, " +
		"send gives an agent or a role a message, and wait gets its reply. " +
		"A reply that you do not wait for comes as a message once your turn has ended. " +
		"record_decision and search_decisions are the team's memory. From a shell, `crux send TO TEXT --wait` sends too."
}
