package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/setup"
	"crux/internal/setup/doctor"
	"crux/internal/setup/initialize"
	"crux/internal/tmux"
	"crux/pkg/types"
)

func (a *app) initCommand() *cobra.Command {
	var force bool
	var presetName string
	command := &cobra.Command{
		Use: "init",
		Args: func(command *cobra.Command, args []string) error {
			if _, err := initialize.FindPreset(presetName); err != nil && command.Flags().Changed("team") {
				return err
			}
			return cobra.NoArgs(command, args)
		},
		Short: "Write a first team file, from the agents that are installed and signed in",
		Long: "Writes .crux/config.yaml in the current folder, with one of these teams:\n\n" + teamMenu() + "\n" +
			"On a terminal it asks which; otherwise the team is " + initialize.DefaultPreset + ". With no coding agent\n" +
			"installed, the team is a REPL such as python3, driven by patterns.\n\n" +
			"In a git repository, a team in which several agents write gets worktrees and a reviewer.\n" +
			"Its `setup` command and its `gates` come from the lock file, the workspace's root and the\n" +
			"CI workflow. init runs none of them, unless you agree to try them.\n\n" +
			"Where the machine can confine commands, an agent that has a worktree or only reads gets a\n" +
			"sandbox, in which its commands run unasked. Any other may run the gates and common git\n" +
			"commands without asking; `allow` in the file lists them.",
		Example: "  crux init\n  crux init --team lead\n  crux init -C ../shop --force",
		RunE:    func(command *cobra.Command, _ []string) error { return a.runInit(command, presetName, force) },
	}
	command.Flags().BoolVar(&force, "force", false, "replace the team file if there is one")
	command.Flags().StringVar(&presetName, "team", "", "write this `TEAM` without asking: solo, pair or lead")
	completeFlag(command, "team", fixedChoices("solo", "pair", "lead"))
	return command
}

func (a *app) runInit(command *cobra.Command, presetName string, force bool) (err error) {
	ctx := command.Context()
	if err := initialize.CheckOverwrite(a.dir, force); err != nil {
		return err
	}
	installed := setup.InstalledAdapters(ctx)
	adapters, signedOut := initialize.SplitBySignIn(ctx, installed, a.dir)
	noteSignedOut(signedOut, len(adapters) > 0)
	if len(adapters) == 0 {
		adapters = installed
	}
	if presetName == "" && len(adapters) > 0 && a.canPrompt() {
		if presetName, err = promptForPreset(adapters); err != nil {
			return err
		}
	}
	team, err := initialize.NewTeam(ctx, a.dir, presetName, adapters)
	if err != nil {
		return err
	}
	outerFile, _ := config.Find(a.dir) // most folders are in no project
	path, err := team.Write(a.dir, force)
	if err != nil {
		return err
	}
	if newFile, _ := config.Find(a.dir); outerFile != "" && outerFile != newFile {
		printNote("this folder is inside the project %s; in this folder and below it, crux now uses the new team", config.Root(outerFile))
	}
	if _, err := tmux.Version(); err != nil {
		printNote("%v", err)
	}
	if a.json {
		return printInitJSON(path, team, signedOut)
	}
	printWrittenTeam(path, team)
	hasUntriedChecks := team.HasWorktrees() && len(team.Checks.Setup)+len(team.Checks.Gates) > 0
	if hasUntriedChecks && a.canPrompt() && confirm("Run them now in a fresh worktree?") {
		hasUntriedChecks = false
		tryGates := withSignalCleanup(func(command *cobra.Command, _ []string) error {
			return a.runDoctor(command.Context(), &doctor.LiveOptions{IsGatesOnly: true})
		})
		if err := tryGates(command, nil); err != nil {
			return err
		}
	}
	a.printNextSteps(path, team, hasUntriedChecks)
	return nil
}

func teamMenu() (menu string) {
	for i, preset := range initialize.Presets {
		menu += fmt.Sprintf("  %d  %s  %s\n", i+1, preset.Name, preset.About)
	}
	return menu
}

// noteSignedOut names the agents that are not signed in. They are left out unless there is no other.
func noteSignedOut(agents []initialize.SignedOut, areLeftOut bool) {
	for _, agent := range agents {
		if areLeftOut {
			printNote("%s is left out, as it is not signed in; %s, and then `crux init --force`", agent.Plugin, agent.SignIn)
		} else {
			printNote("%s is not signed in, nor is any other agent; before `crux up`, %s", agent.Plugin, agent.SignIn)
		}
	}
}

// promptForPreset asks which team to write, until the answer is a name or a number from the menu.
func promptForPreset(adapters []string) (string, error) {
	fmt.Printf("Agents: %s.\n\n%s\n", strings.Join(adapters, ", "), teamMenu())
	answers := bufio.NewScanner(os.Stdin)
	for {
		fmt.Printf("Which team? [%s] ", initialize.DefaultPreset)
		if !answers.Scan() {
			fmt.Println()
			return "", errors.New("no team was chosen, and nothing is written; name one with --team")
		}
		answer := cmp.Or(strings.ToLower(strings.TrimSpace(answers.Text())), initialize.DefaultPreset)
		for i, preset := range initialize.Presets {
			if answer == preset.Name || answer == strconv.Itoa(i+1) {
				fmt.Println()
				return preset.Name, nil
			}
		}
		fmt.Println("Answer with a number or a name from the list.")
	}
}

func printInitJSON(path string, team initialize.Team, signedOut []initialize.SignedOut) error {
	if team.WorktreeErr != nil {
		printNote("%s", describeSharedFolder(team.WorktreeErr))
	}
	return printJSON(map[string]any{
		"path": path, "team": team.Preset, "agents": team.Agents, "fallback": team.REPL != nil,
		"setup": team.Checks.SetupLine(), "gates": initialize.Commands(team.Checks.Gates),
		"sources":    append([]initialize.Step{}, slices.Concat(team.Checks.Setup, team.Checks.Gates)...),
		"notes":      append([]string{}, team.Checks.Notes...),
		"signed_out": append([]initialize.SignedOut{}, signedOut...),
	})
}

func printWrittenTeam(path string, team initialize.Team) {
	if team.REPL != nil {
		fmt.Printf("No coding agent (%s) is on PATH, so the team runs %s through a regex plugin.\n"+
			"Once you have installed one, run `crux init --force`.\n\n", strings.Join(pluginloader.Adapters(), ", "), team.REPL.Binary)
	}
	fmt.Printf("Wrote %s:\n\n", types.StripControls(path))
	var rows [][]cell
	for _, agent := range team.Agents {
		permission := string(agent.Permission)
		if agent.Sandbox {
			permission += ", confined"
		}
		rows = append(rows, []cell{{agent.Name, bold}, {text: agent.Role}, {text: agent.Plugin}, {text: permission}})
	}
	printTable([]string{"AGENT", "ROLE", "PLUGIN", "PERMISSION"}, rows)
	if team.WorktreeErr != nil {
		printLine("\n%s", describeSharedFolder(team.WorktreeErr))
	} else if team.HasWorktrees() {
		printChecks(team.Checks, team.Agents[0].Sandbox)
	}
}

func describeSharedFolder(reason error) string {
	return fmt.Sprintf("The agents share one folder, as they cannot have worktrees: %v.\n"+
		"Once that is fixed, `crux init --force --team lead` gives each worker a worktree.", reason)
}

func printChecks(checks initialize.Checks, isConfined bool) {
	if isConfined {
		fmt.Println("\nEach worker takes tasks in its own git worktree. Commands run unasked, in a sandbox that\n" +
			"keeps them out of your checkout and your home. Other requests are denied if nobody answers.")
	} else {
		fmt.Println("\nEach worker takes tasks in its own git worktree. There it may run the project's checks\n" +
			"and common git commands without asking. Other requests are denied if nobody answers.")
	}
	for _, step := range checks.Setup {
		fmt.Println("  setup:", types.StripControls(step.Run), colorize(dim, " # from "+step.From))
	}
	for _, step := range checks.Gates {
		fmt.Println("  gate: ", types.StripControls(step.Run), colorize(dim, " # from "+step.From))
	}
	for _, text := range checks.Notes {
		fmt.Println("  note: ", types.StripControls(text))
	}
	if len(checks.Gates) == 0 {
		fmt.Println("No tests were found, so each task waits for `crux task merge`. " +
			"With `gates` and `merge: auto`, a task that passes is merged automatically.")
	} else {
		fmt.Println("A task that passes the gates and its review is merged automatically.\n" +
			"These commands have not been run yet. A gate sees only the commit and what `setup` makes.")
	}
}

func (a *app) printNextSteps(path string, team initialize.Team, hasUntriedChecks bool) {
	fmt.Println("\nNext:")
	if a.dir != "." {
		fmt.Println("  cd", types.ShellWord(types.StripControls(config.Root(path))))
	}
	if hasUntriedChecks {
		fmt.Println("  crux doctor --live   # tries `setup`, the gates and a turn of each agent")
	}
	fmt.Printf("  crux up\n  crux send %s %s --wait\n  crux attach\n  crux down\n", team.Agents[0].Name, types.ShellWord(team.Example))
}
