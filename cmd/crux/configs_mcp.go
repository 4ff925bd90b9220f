package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
	"crux/pkg/types"
)

func (a *app) configsMCPCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "mcp",
		Short:   "Add, change or remove an MCP server, in the agent's own format",
		Example: "  crux configs mcp add codex docs -- npx -y docs-server\n  crux configs mcp remove codex docs",
	}
	return withSubcommands(command, a.configsMCPAddCommand(), a.configsMCPSetCommand(), a.configsMCPRemoveCommand())
}

// serverChange edits an MCP server. args are the words after the server's name.
type serverChange func(configs configedit.Configs, target configedit.Target, args []string) (configedit.Edited, error)

// serverWrite is Configs.AddServer or Configs.SetServer.
type serverWrite func(configedit.Configs, configedit.Target, configedit.Server) (configedit.Edited, error)

// withServer gives a command a body that changes the MCP server in its second argument.
func (a *app) withServer(command *cobra.Command, done string, change serverChange) *cobra.Command {
	var target configedit.Target
	command.Flags().StringVar(&target.File, "file", "", "the config `FILE` that holds the server")
	command.Flags().StringVar(&target.Project, "project", "", "in ~/.claude.json, the servers of the project in `DIR`")
	return a.withConfigs(command, func(configs configedit.Configs, args []string) error {
		target.Name = args[0]
		edited, err := change(configs, target, args[1:])
		if err != nil {
			return err
		}
		if edited.Note != "" {
			printNote("%s", edited.Note)
		}
		what := fmt.Sprintf("%q", edited.Name)
		if edited.Project != "" {
			what += ", for the project " + edited.Project + ","
		}
		return a.printSaved(edited, edited.Saved, fmt.Sprintf(done, what))
	})
}

// withServerFlags is withServer for the commands whose flags describe the server.
func (a *app) withServerFlags(command *cobra.Command, write serverWrite, done string) *cobra.Command {
	flags := command.Flags()
	url := flags.String("url", "", "the `URL` of a server that speaks HTTP")
	env := flags.StringArray("env", nil, "set a variable for the command, as `NAME=VALUE`")
	headers := flags.StringArray("header", nil, "send a header to the URL, as `'NAME: VALUE'`")
	enabled := flags.Bool("enabled", false, "enable the server, or with =false disable it")
	var unsetEnv, unsetHeaders []string
	var server configedit.Server
	if command.Name() == "set" {
		flags.StringVar(&server.Program, "program", "", "run `PROGRAM` in place of the command's first word, and keep the arguments")
		flags.BoolVar(&server.Drop, "drop", false, "when switching between a command and a URL, delete the fields that no longer apply")
		flags.StringArrayVar(&unsetEnv, "unset-env", nil, "remove the variable `NAME`")
		flags.StringArrayVar(&unsetHeaders, "unset-header", nil, "remove the header `NAME`")
	}
	command.Args = func(command *cobra.Command, args []string) error {
		beforeDash := command.ArgsLenAtDash()
		if beforeDash < 0 {
			beforeDash = len(args)
		}
		if beforeDash != 2 {
			return errors.New("name a connector and a server; its command goes after --, and --enabled takes =false")
		}
		return nil
	}
	change := func(configs configedit.Configs, target configedit.Target, args []string) (none configedit.Edited, err error) {
		server.Command = args
		server.URL = *url
		if flags.Changed("enabled") {
			server.Enabled = enabled
		}
		if server.Env, err = parsePairs(*env, unsetEnv, "=", "--env takes NAME=VALUE"); err != nil {
			return none, err
		}
		if server.Headers, err = parsePairs(*headers, unsetHeaders, ":=", "--header takes 'NAME: VALUE'"); err != nil {
			return none, err
		}
		return write(configs, target, server)
	}
	return a.withServer(command, done, change)
}

// parsePairs splits each pair at its first separator, and maps the names in unset to nil. Its error
// quotes no pair, since one may hold a secret.
func parsePairs(pairs, unset []string, separators, usage string) (map[string]*string, error) {
	values := map[string]*string{}
	for _, name := range unset {
		values[name] = nil
	}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, separators)
		if at < 1 {
			return nil, types.Invalidf("%s", usage)
		}
		value := pair[at+1:]
		if pair[at] == ':' {
			value = strings.TrimSpace(value)
		}
		values[pair[:at]] = &value
	}
	return values, nil
}
