package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/setup"
	"crux/internal/setup/initialize"
	"crux/internal/task/worktree"
	"crux/internal/tmux"
	"crux/pkg/types"
)

func (a *app) initCommand() *cobra.Command {
	var force bool
	var named string
	command := &cobra.Command{
		Use: "init",
		Args: func(command *cobra.Command, args []string) error {
			if _, err := initialize.FindShape(named); err != nil && command.Flags().Changed("team") {
				return err
			}
			return cobra.NoArgs(command, args)
		},
		Short: "Write a first team file, from the agents that are installed and signed in",
		Long: "Writes .crux/config.yaml in the current folder, with one of these teams:\n\n" + teamMenu() + "\n" +
			"On a terminal it asks which; otherwise the team is " + initialize.DefaultShape + ". With no coding agent\n" +
			"installed, the team is a REPL such as python3, driven by patterns.\n\n" +
			"In a git repository, several writers get worktrees and a reviewer. The set-up command\n" +
			"and the gates come from the lock file, the workspace's root and the CI workflow. init\n" +
			"runs none of them, unless you agree to `crux doctor --live`. The agents may run them,\n" +
			"and everyday git, without asking; `allow` in the file lists them.",
		Example: "  crux init\n  crux init --team lead\n  crux init -C ../shop --force",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := initialize.MayWrite(a.dir, force); err != nil {
				return err
			}
			installed := setup.InstalledAdapters(command.Context())
			usable, signedOut := initialize.BySignIn(command.Context(), installed, a.dir)
			noteSignedOut(signedOut, len(usable) > 0)
			if len(usable) == 0 {
				usable = installed
			}
			team, err := a.chooseTeam(usable, named)
			if err != nil {
				return err
			}
			team.Checks = initialize.Propose(command.Context(), a.dir)
			var noWorktrees error
			if team.SeveralWriters() {
				noWorktrees = fitForWorktrees(command.Context(), a.dir)
				if noWorktrees == nil {
					team.GiveWorktrees()
				}
			}
			outer, _ := config.Find(a.dir) // most folders are in no project
			path, err := team.Write(a.dir, force)
			if err != nil {
				return err
			}
			if own, _ := config.Find(a.dir); outer != "" && outer != own {
				printNote("this folder is inside the project %s; in this folder and below it, crux now uses the new team", config.Root(outer))
			}
			if _, err := tmux.Version(); err != nil {
				printNote("%v", err)
			}
			if a.json {
				if noWorktrees != nil {
					printNote("%s", describeSharedFolder(noWorktrees))
				}
				return printJSON(map[string]any{
					"path": path, "team": team.Shape, "agents": team.Agents, "fallback": team.REPL != nil,
					"setup": team.Checks.SetupLine(), "gates": initialize.Commands(team.Checks.Gates),
					"sources":    append([]initialize.Step{}, slices.Concat(team.Checks.Setup, team.Checks.Gates)...),
					"notes":      append([]string{}, team.Checks.Notes...),
					"signed_out": append([]initialize.SignedOut{}, signedOut...),
				})
			}
			printWrittenTeam(path, team, noWorktrees)
			untried := team.HasWorktrees() && len(team.Checks.Setup)+len(team.Checks.Gates) > 0
			if untried && a.canPrompt() && confirm("Run them now in a fresh worktree, with `crux doctor --live`?") {
				untried = false
				err = withSignalCleanup(func(command *cobra.Command, _ []string) error { return a.runDoctor(command.Context(), true) })(command, nil)
				if err != nil {
					return err
				}
			}
			a.printNextSteps(path, team, untried)
			return nil
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace the team file if there is one")
	command.Flags().StringVar(&named, "team", "", "write this `TEAM` without asking: solo, pair or lead")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("team", cobra.FixedCompletions([]string{"solo", "pair", "lead"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func teamMenu() (menu string) {
	for i, shape := range initialize.Shapes {
		menu += fmt.Sprintf("  %d  %s  %s\n", i+1, shape.Name, shape.About)
	}
	return menu
}

// noteSignedOut says who is not signed in. They are left out, unless no other agent is there.
func noteSignedOut(agents []initialize.SignedOut, leftOut bool) {
	for _, agent := range agents {
		if leftOut {
			printNote("%s is left out, as it is not signed in; %s, and then `crux init --force`", agent.Plugin, agent.SignIn)
		} else {
			printNote("%s is not signed in, nor is any other agent; before `crux up`, %s", agent.Plugin, agent.SignIn)
		}
	}
}

func (a *app) chooseTeam(installed []string, named string) (initialize.Team, error) {
	switch {
	case len(installed) == 0 && (named == "" || named == "solo"):
		return initialize.Fallback()
	case len(installed) == 0:
		return initialize.Team{}, fmt.Errorf("the team %s needs a coding agent (%s) on PATH; install one, or leave out --team", named, strings.Join(pluginloader.Adapters(), ", "))
	case named == "" && a.canPrompt():
		return askTeam(installed)
	}
	shape, err := initialize.FindShape(cmp.Or(named, initialize.DefaultShape))
	if err != nil {
		return initialize.Team{}, err
	}
	return shape.Team(installed), nil
}

func askTeam(installed []string) (initialize.Team, error) {
	fmt.Printf("Agents: %s.\n\n%s\n", strings.Join(installed, ", "), teamMenu())
	for answers := bufio.NewScanner(os.Stdin); ; {
		fmt.Printf("Which team? [%s] ", initialize.DefaultShape)
		if !answers.Scan() {
			fmt.Println()
			return initialize.Team{}, errors.New("no team was chosen, and nothing is written; name one with --team")
		}
		answer := cmp.Or(strings.ToLower(strings.TrimSpace(answers.Text())), initialize.DefaultShape)
		for i, shape := range initialize.Shapes {
			if answer == shape.Name || answer == strconv.Itoa(i+1) {
				fmt.Println()
				return shape.Team(installed), nil
			}
		}
		fmt.Println("Answer with a number or a name from the list.")
	}
}

func printWrittenTeam(path string, team initialize.Team, noWorktrees error) {
	if team.REPL != nil {
		fmt.Printf("No coding agent (%s) is on PATH, so the team runs %s through a regex plugin.\nOnce you have installed one, run `crux init --force`.\n\n",
			strings.Join(pluginloader.Adapters(), ", "), team.REPL.Binary)
	}
	fmt.Printf("Wrote %s:\n\n", types.Printable(path))
	var rows [][]cell
	for _, member := range team.Agents {
		rows = append(rows, []cell{{member.Name, bold}, {text: member.Role}, {text: member.Plugin}, {text: string(member.Permission)}})
	}
	printTable([]string{"AGENT", "ROLE", "PLUGIN", "PERMISSION"}, rows)
	if noWorktrees != nil {
		printLine("\n%s", describeSharedFolder(noWorktrees))
	} else if team.HasWorktrees() {
		printChecks(team.Checks)
	}
}

func (a *app) printNextSteps(path string, team initialize.Team, untried bool) {
	fmt.Println("\nNext:")
	if a.dir != "." {
		fmt.Println("  cd", types.ShellWord(types.Printable(config.Root(path))))
	}
	if untried {
		fmt.Println("  crux doctor --live   # runs the set-up and the gates in a fresh worktree")
	}
	fmt.Printf("  crux up\n  crux send %s %s --wait\n  crux attach\n  crux down\n", team.Agents[0].Name, types.ShellWord(team.Example))
}

// fitForWorktrees says why `crux up` could not make any in dir.
func fitForWorktrees(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	repo, err := worktree.Open(ctx, project.Project(dir))
	if err == nil {
		_, err = repo.Base(ctx, "")
	}
	return err
}

func describeSharedFolder(why error) string {
	return fmt.Sprintf("The agents share one folder, as they cannot have worktrees: %v.\nOnce that is fixed, `crux init --force --team lead` gives each worker a worktree.", why)
}

func printChecks(checks initialize.Checks) {
	fmt.Println("\nEach worker takes tasks in its own git worktree. There it may run the project's checks\nand common git commands without asking. Other requests are denied if nobody answers.")
	for _, step := range checks.Setup {
		fmt.Println("  set-up:", types.Printable(step.Run), colorize(dim, " # from "+step.From))
	}
	for _, step := range checks.Gates {
		fmt.Println("  gate:  ", types.Printable(step.Run), colorize(dim, " # from "+step.From))
	}
	for _, text := range checks.Notes {
		fmt.Println("  note:  ", types.Printable(text))
	}
	if len(checks.Gates) == 0 {
		fmt.Println("No tests were found, so each task waits for `crux task merge`. With `gates` and `merge: auto`, a task that passes is merged automatically.")
	} else {
		fmt.Println("A task that passes the gates and its review is merged automatically.\nThese commands have not been run yet. A gate sees only the commit and what the set-up makes.")
	}
}
