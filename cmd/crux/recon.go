package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/connector/recon"
	"crux/internal/ui/format"
)

// maxSessionsShown is how many sessions the plain view lists. There may be thousands.
const maxSessionsShown = 10

func (a *app) reconCommand() *cobra.Command {
	var request api.NodeRequest
	command := &cobra.Command{
		Use: "recon CONNECTOR", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeConnectors,
		Short: "Show what one of your agents is set up with",
		Long: "Lists the agent's config files, MCP servers, skills, past sessions and projects, and says\n" +
			"whether it is signed in. It reads your home and your projects, and shows no secret's value.",
		Example: "  crux recon claudecode\n  crux recon gemini --semantic --json\n  crux recon codex --node attic",
		RunE: func(command *cobra.Command, args []string) error {
			request.Connector = args[0]
			result, err := a.runRecon(command.Context(), request)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(result)
			}
			printRecon(result, request.Semantic)
			return nil
		},
	}
	command.Flags().BoolVar(&request.Semantic, "semantic", false, "also ask the agent for its tools, which spends tokens")
	command.Flags().StringVar(&request.Node, "node", "", "look on the running team's node of this `NAME`")
	completeFlag(command, "node", a.nodeNames)
	return command
}

func (a *app) runRecon(ctx context.Context, request api.NodeRequest) (recon.Result, error) {
	if request.Node != "" {
		sent, err := callNode[recon.WireResult](ctx, a, api.Recon, request)
		return sent.ToResult(), err
	}
	script, err := a.findScript(request.Connector)
	if err != nil {
		return recon.Result{}, err
	}
	return recon.Run(ctx, script, recon.Options{Dir: a.dir, Semantic: request.Semantic})
}

func printRecon(result recon.Result, semantic bool) {
	signedIn := colorize(yellow, "no")
	if result.Authenticated {
		signedIn = colorize(green, "yes")
	} else if result.SignInUnknown {
		signedIn = "unknown"
	}
	fmt.Println(colorize(bold, "Signed in:"), signedIn)
	printSection("Config files", result.Config, func(file recon.Config) { printItem(file.Path, file.Type) })
	printSection("MCP servers", result.Tools.MCPServers, printServer)
	if slices.ContainsFunc(result.Config, func(file recon.Config) bool { return file.Problem != "" }) {
		printItem("there may be more: see the notes on the config files below")
	}
	printTool := func(tool recon.Tool) { printItem(tool.Name, format.OneLine(cmp.Or(tool.Description, tool.Path), 80)) }
	printSection("Skills", result.Tools.Skills, printTool)
	if semantic || len(result.Tools.InternalTools) > 0 {
		printSection("Tools", result.Tools.InternalTools, printTool)
	}
	printSessions(result.Sessions)
	printSection("Projects", result.ProjectPaths, func(path string) { printItem(path) })
	if len(result.Metadata) > 0 {
		printSection("Metadata", slices.Sorted(maps.Keys(result.Metadata)), func(key string) {
			value, _ := json.Marshal(result.Metadata[key]) // it came from JSON
			printItem(key, format.OneLine(string(value), 200))
		})
	}
	if len(result.Notes) > 0 {
		printSection("Notes", result.Notes, func(text string) { printItem(text) })
	}
}

func printSection[T any](title string, items []T, show func(T)) {
	fmt.Printf("\n%s (%d)\n", colorize(bold, title), len(items))
	for _, item := range items {
		show(item)
	}
}

// printItem prints one line of a section: a name, and what else is known of it.
func printItem(name string, details ...string) {
	line := "  " + format.OneLine(name, 1000)
	for _, detail := range details {
		if detail != "" {
			line += "  " + colorize(dim, format.OneLine(detail, 1000))
		}
	}
	fmt.Println(line)
}

func printServer(server recon.Server) {
	state := "disabled"
	if server.Enabled {
		state = "enabled"
	}
	for _, by := range server.SwitchedBy {
		state += fmt.Sprintf(", by %s in %s", by.Setting, by.Path)
		if by.Project != "" {
			state += " for " + by.Project
		}
	}
	printItem(server.Name, state)
	for _, field := range [][2]string{
		{"command", strings.Join(append([]string{server.Command}, server.Args...), " ")},
		{"url", server.URL},
		{"env", strings.Join(server.EnvNames, ", ")},
		{"headers", strings.Join(server.HeaderNames, ", ")},
		{"project", server.Project},
		{"from", server.Source},
	} {
		if field[1] != "" {
			fmt.Println("    " + pad(dim, field[0], 9) + format.OneLine(field[1], 1000))
		}
	}
}

func printSessions(sessions []recon.Session) {
	fmt.Printf("\n%s (%d)\n", colorize(bold, "Sessions"), len(sessions))
	for _, past := range sessions[:min(len(sessions), maxSessionsShown)] {
		printItem(past.ID, past.Modified, past.Project, format.OneLine(past.Title, 60))
	}
	if older := len(sessions) - maxSessionsShown; older > 0 {
		printItem(fmt.Sprintf("and %d more; --json lists all", older))
	}
}
