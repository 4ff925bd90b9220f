package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/program"
	"crux/internal/starter"
	"crux/internal/tmux"
)

func (a *app) init() *cobra.Command {
	var force bool
	var named string
	command := &cobra.Command{
		Use: "init",
		Args: func(command *cobra.Command, args []string) error {
			if _, err := starter.FindShape(named); err != nil && command.Flags().Changed("team") {
				return err
			}
			return cobra.NoArgs(command, args)
		},
		Short: "Write a first team file, from the agents that are installed",
		Long: "Writes .crux/config.yaml in the current folder, with one of these teams:\n\n" + shapeMenu() + "\n" +
			"On a terminal it asks which; otherwise the team is " + starter.DefaultShape + ". With no coding agent\n" +
			"installed, the team is a REPL such as python3, driven by patterns.",
		Example: "  crux init\n  crux init --team lead\n  crux init -C ../shop --force",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := starter.MayWrite(a.dir, force); err != nil {
				return err
			}
			team, err := a.chooseTeam(command.Context(), named)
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
				return printJSON(map[string]any{"path": path, "team": team.Shape, "agents": team.Agents, "fallback": team.REPL != nil})
			}
			a.printFirstTeam(path, team)
			return nil
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace the team file if there is one")
	command.Flags().StringVar(&named, "team", "", "write this `TEAM` without asking: solo, pair or lead")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("team", cobra.FixedCompletions([]string{"solo", "pair", "lead"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func shapeMenu() (menu string) {
	for i, shape := range starter.Shapes {
		menu += fmt.Sprintf("  %d  %s  %s\n", i+1, shape.Name, shape.About)
	}
	return menu
}

func (a *app) chooseTeam(ctx context.Context, named string) (starter.Team, error) {
	installed := program.InstalledAdapters(ctx)
	switch {
	case len(installed) == 0 && (named == "" || named == "solo"):
		return starter.Fallback()
	case len(installed) == 0:
		return starter.Team{}, fmt.Errorf("the team %s needs a coding agent (%s) on PATH; install one, or leave out --team", named, strings.Join(pluginloader.Adapters(), ", "))
	case named == "" && !a.noInput && !a.json && isTerminal(os.Stdin) && isTerminal(os.Stdout):
		return askTeam(installed)
	}
	shape, err := starter.FindShape(cmp.Or(named, starter.DefaultShape))
	if err != nil {
		return starter.Team{}, err
	}
	return shape.Team(installed), nil
}

func askTeam(installed []string) (starter.Team, error) {
	fmt.Printf("Installed: %s.\n\n%s\n", strings.Join(installed, ", "), shapeMenu())
	for answers := bufio.NewScanner(os.Stdin); ; {
		fmt.Printf("Which team? [%s] ", starter.DefaultShape)
		if !answers.Scan() {
			fmt.Println()
			return starter.Team{}, errors.New("no team was chosen, and nothing is written; name one with --team")
		}
		answer := cmp.Or(strings.ToLower(strings.TrimSpace(answers.Text())), starter.DefaultShape)
		for i, shape := range starter.Shapes {
			if answer == shape.Name || answer == strconv.Itoa(i+1) {
				fmt.Println()
				return shape.Team(installed), nil
			}
		}
		fmt.Println("Answer with a number or a name from the list.")
	}
}

func (a *app) printFirstTeam(path string, team starter.Team) {
	if team.REPL != nil {
		fmt.Printf("No coding agent (%s) is on PATH, so the team runs %s through a regex plugin.\nOnce you have installed one, run `crux init --force`.\n\n",
			strings.Join(pluginloader.Adapters(), ", "), team.REPL.Binary)
	}
	fmt.Printf("Wrote %s:\n\n", printable(path))
	var rows [][]cell
	for _, member := range team.Agents {
		rows = append(rows, []cell{{member.Name, bold}, {text: member.Role}, {text: member.Plugin}, {text: string(member.Permission)}})
	}
	printTable([]string{"AGENT", "ROLE", "PLUGIN", "PERMISSION"}, rows)
	fmt.Println("\nNext:")
	if a.dir != "." {
		fmt.Println("  cd", shellWord(printable(config.Root(path))))
	}
	fmt.Printf("  crux up\n  crux send %s %s --wait\n  crux attach\n  crux down\n", team.Agents[0].Name, shellWord(team.Example))
}
