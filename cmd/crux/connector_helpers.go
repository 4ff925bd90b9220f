package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// findScript finds the connector that a command names.
func (a *app) findScript(name string) (catalog.Script, error) {
	script, err := catalog.Received("").FindKnown(name, a.projectRoot())
	return script, asUsageError(err)
}

// asUsageError makes a wrong name of a connector bad usage.
func asUsageError(err error) error {
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, catalog.ErrDisabled) {
		return types.Invalidf("%v", err)
	}
	return err
}

// sessionFlags are what `ask` and `chat` take in place of a team file.
type sessionFlags struct{ permission, model, resume string }

func (f *sessionFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.permission, "permission", "standard", strings.Join(permissions, ", "))
	command.Flags().StringVar(&f.model, "model", "", "the model, where the connector can choose one")
	command.Flags().StringVar(&f.resume, "resume", "", "go on with the conversation of this `ID`, as --json or `crux recon` gives it")
	completeFlag(command, "permission", fixedChoices(permissions...))
}

var permissions = []string{"readonly", "standard", "elevated", "autonomous"}

// argsBeforeDash wants n arguments, and more only after --.
func argsBeforeDash(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 && dash <= n && len(args) >= n {
			return nil
		}
		return cobra.ExactArgs(n)(command, args)
	}
}

func (a *app) sessionSettings(name string, flags sessionFlags, args []string) (script catalog.Script, settings session.Settings, err error) {
	if !slices.Contains(permissions, flags.permission) {
		return script, settings, types.Invalidf("--permission %q is no tier; use one of %s", flags.permission, strings.Join(permissions, ", "))
	}
	if script, err = a.findScript(name); err != nil {
		return script, settings, err
	}
	settings = session.Settings{Permission: types.Permission(flags.permission), Model: flags.model, Resume: flags.resume}
	if err := connector.SetArgs(&settings, script, args); err != nil {
		return script, settings, err
	}
	settings.Dir, err = filepath.Abs(a.dir)
	return script, settings, err
}

func newConversation(script catalog.Script, settings session.Settings) *connector.Conversation {
	return &connector.Conversation{Script: script, Settings: settings, Client: unattended{}}
}

func (a *app) printReply(reply session.Reply, err error) error {
	switch {
	case a.json:
		result := map[string]string{"reply": reply.Text, "session": reply.Conversation, "error": ""}
		if err != nil {
			result["error"] = err.Error()
		}
		return errors.Join(err, printJSON(result))
	case err != nil:
		return err
	case isTerminal(os.Stdout):
		reply.Text = types.Printable(reply.Text)
	}
	_, err = fmt.Println(strings.TrimSuffix(reply.Text, "\n"))
	return err
}

// unattended is the client of a session that nobody watches. It passes on only
// what would otherwise leave a person puzzled.
type unattended struct{}

func (unattended) Show(update session.Update) {
	if update.Text != "" && (update.Kind == session.Warning || update.Kind == session.Waiting) {
		printNote("%s", update.Text)
	}
}

func (unattended) Permit(context.Context, session.Request) bool { return false }
