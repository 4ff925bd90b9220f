package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/tmux"
	"crux/internal/ui/dash"
	"crux/pkg/types"
)

func (a *app) dashCommand() *cobra.Command {
	var attached bool
	command := &cobra.Command{
		Use: "dash", Args: cobra.NoArgs,
		Short: "Open the dashboard, to watch and control the team",
		Long: "Shows the agents with the selected one's pane, the threads, and the approval queue,\n" +
			"as they change. Press ? for the keys. It is also the first window of `crux attach`.",
		Example: "  crux dash\n  NO_COLOR=1 crux dash",
		RunE: func(command *cobra.Command, _ []string) error {
			if a.json {
				return types.Invalidf("the dashboard has no JSON; use `crux status --json` or `crux events --follow --json`")
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			team, err := api.Status.Do(command.Context(), client, api.StatusRequest{})
			client.IsImpatient = true // the dashboard shows an outage, and tries again by itself
			switch {
			case err != nil:
				return err
			case team.Node != "":
				return errors.New("the dashboard runs on the hub; `crux status` and `crux attach` work on a node")
			case !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb":
				return errors.New("dash needs a terminal; `crux status` prints the team")
			case !attached:
				return dash.Run(command.Context(), client, team, dash.Panes{AttachCommand: tmux.AttachCommand})
			}
			session, err := tmux.CurrentDashboardSession(team.Tmux.Socket)
			if err != nil {
				return err
			}
			if err := dash.Run(command.Context(), client, team, dash.Panes{Show: session.Show, LinkWindows: session.LinkTeamWindows}); err != nil {
				return err
			}
			return session.Detach()
		},
	}
	command.Flags().BoolVar(&attached, "attached", false, "run as the first window of `crux attach`")
	_ = command.Flags().MarkHidden("attached") // fails only for an unknown flag
	return command
}
