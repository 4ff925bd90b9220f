package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/starter"
	"crux/internal/tmux"
)

func (a *app) init() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "init", Args: cobra.NoArgs,
		Short: "Write a first team file, from the agents that are installed",
		Long: "Writes .crux/config.yaml in the current folder. With no coding agent on PATH, the\n" +
			"team is a REPL such as python3, driven by patterns.",
		Example: "  crux init\n  crux init -C ../shop --force",
		RunE: func(*cobra.Command, []string) error {
			team, err := starter.Choose()
			if err != nil {
				return err
			}
			outer, _ := config.Find(a.dir) // most folders are in no project
			path, err := team.Write(a.dir, force)
			if err != nil {
				return err
			}
			if own, _ := config.Find(a.dir); outer != "" && outer != own {
				note("this folder is inside the project %s; from here down, crux now means the new team", config.Root(outer))
			}
			if _, err := tmux.Version(); err != nil {
				note("%v", err)
			}
			if a.json {
				return printJSON(map[string]any{"path": path, "agents": team.Agents, "fallback": team.REPL != nil})
			}
			a.printFirstTeam(path, team)
			return nil
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace the team file if there is one")
	return command
}

func (a *app) printFirstTeam(path string, team starter.Team) {
	if team.REPL != nil {
		fmt.Printf("No coding agent (%s) is on PATH, so the team runs %s through a regex plugin.\nOnce you have installed one, run `crux init --force`.\n\n",
			strings.Join(pluginloader.Adapters(), ", "), team.REPL.Binary)
	}
	fmt.Printf("Wrote %s:\n\n", printable(path))
	var rows [][]cell
	for _, member := range team.Agents {
		rows = append(rows, []cell{{member.Name, bold}, {text: member.Role}, {text: member.Plugin}})
	}
	printTable([]string{"AGENT", "ROLE", "PLUGIN"}, rows)
	fmt.Println("\nNext:")
	if a.dir != "." {
		fmt.Println("  cd", shellWord(printable(config.Root(path))))
	}
	fmt.Printf("  crux up\n  crux send %s %s --wait\n  crux attach\n  crux down\n", team.Agents[0].Name, shellWord(team.Example))
}
