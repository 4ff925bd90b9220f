package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/proc"
	"crux/internal/tmux"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) attachCommand() *cobra.Command {
	var tile bool
	command := &cobra.Command{
		Use: "attach [AGENT]", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFirstArg(a.agentNames),
		Short: "Attach to the team's panes, or to one agent's",
		Long: "Shows the dashboard, and after it a tmux window for each agent, with your own key\n" +
			"bindings. You can type there: crux holds its messages while you have unsent text.\n" +
			"To leave, press your tmux prefix and then d.\n\n" +
			"Inside another tmux, one agent's view has no prefix or status line of its own, so it\n" +
			"fits in a split of yours; close the split to leave.",
		Example: "  crux attach\n  crux attach --tile\n  tmux split-window crux attach reviewer",
		RunE: func(command *cobra.Command, args []string) error {
			if tile && len(args) > 0 {
				return types.Invalidf("--tile shows the whole team; leave out either it or the agent")
			}
			team, err := call(command.Context(), a, api.Status, api.StatusRequest{})
			if err != nil {
				return err
			}
			var agent api.Agent
			if len(args) > 0 {
				if agent, err = team.FindAgent(args[0]); err != nil {
					return err
				}
			}
			switch {
			case agent.Node != "":
				return fmt.Errorf("%s runs on the node %s; `crux attach %s` works there, and `crux peek %[3]s` here",
					agent.Name, agent.Node, types.ShellWord(agent.Name))
			case !isTerminal(os.Stdin):
				return errors.New("attach needs a terminal; `crux peek AGENT` prints a screen")
			case len(args) > 0 && agent.Pane == "":
				return fmt.Errorf("%s has no pane now; see `crux status`", agent.Name)
			case tile, team.Node != "" && len(args) == 0: // a node has no dashboard
				return a.attachTiles(team)
			case len(args) > 0:
				return tmux.AttachPane(team.Tmux.Socket, team.Project, agent.Pane)
			}
			return a.attachTeam(team)
		},
	}
	command.Flags().BoolVar(&tile, "tile", false, "show every agent at once")
	return command
}

// selfCommandLine returns the start of a command line that runs crux on this project.
func (a *app) selfCommandLine() ([]string, error) {
	p, err := a.project()
	executable, exeErr := proc.Executable()
	return []string{executable, "-C", string(p)}, errors.Join(err, exeErr)
}

func (a *app) attachTeam(team api.Team) error {
	crux, err := a.selfCommandLine()
	if err != nil {
		return err
	}
	return tmux.AttachTeam(team.Tmux.Socket, team.Project, append(crux, "dash", "--attached"))
}

// attachTiles shows each local agent in a tile, which runs `crux attach AGENT`.
func (a *app) attachTiles(team api.Team) error {
	crux, err := a.selfCommandLine()
	if err != nil {
		return err
	}
	var tiles [][]string
	var remote []string
	for _, agent := range team.Agents {
		if agent.Node != "" {
			remote = append(remote, agent.Name+" on "+agent.Node)
		} else if agent.Pane != "" {
			tiles = append(tiles, slices.Concat(crux, []string{"attach", agent.Name}))
		}
	}
	if len(remote) > 0 {
		printNote("not shown: %s; `crux attach` works on each node, and `crux dash` shows their screens here",
			format.OneLine(strings.Join(remote, ", "), 200))
	}
	if len(tiles) == 0 {
		return errors.New("no agent has a pane on this machine yet; see `crux status`")
	}
	return tmux.AttachTiles(team.Tmux.Socket, team.Project, tiles)
}
