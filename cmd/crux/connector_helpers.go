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
	script, err := catalog.HubScripts("").FindTrusted(name, a.projectRoot())
	return script, asUsageError(err)
}

// asUsageError turns an unknown or disabled connector into a usage error.
func asUsageError(err error) error {
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, catalog.ErrDisabled) {
		return types.Invalidf("%v", err)
	}
	return err
}

// sessionFlags are the settings that `ask`, `chat` and `acp` take in place of a team file.
type sessionFlags struct{ permission, model, resume string }

func (f *sessionFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.permission, "permission", "standard", strings.Join(permissions, ", "))
	command.Flags().StringVar(&f.model, "model", "", "the model, where the connector can choose one")
	command.Flags().StringVar(&f.resume, "resume", "", "continue the conversation with this `ID`, from --json or `crux recon`")
	completeFlag(command, "permission", fixedChoices(permissions...))
}

var permissions = []string{"readonly", "standard", "elevated", "autonomous"}

// argsBeforeDash requires n arguments, and allows more only after --.
func argsBeforeDash(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 && dash <= n && len(args) >= n {
			return nil
		}
		return cobra.ExactArgs(n)(command, args)
	}
}

// sessionSettings finds a connector, and makes the settings of a session outside any team.
func (a *app) sessionSettings(
	name string, flags sessionFlags, args []string,
) (script catalog.Script, settings session.Settings, err error) {
	if !slices.Contains(permissions, flags.permission) {
		return script, settings, types.Invalidf("--permission %q is no tier; use one of %s",
			flags.permission, strings.Join(permissions, ", "))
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
	return &connector.Conversation{Script: script, Settings: settings, Client: unattendedClient{}}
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
		reply.Text = types.StripControls(reply.Text)
	}
	_, err = fmt.Println(strings.TrimSuffix(reply.Text, "\n"))
	return err
}

// unattendedClient is the client of a session that nobody watches. It denies every request, and prints
// only warnings and the reasons for a wait.
type unattendedClient struct{}

func (unattendedClient) Show(update session.Update) {
	if update.Text != "" && (update.Kind == session.Warning || update.Kind == session.Waiting) {
		printNote("%s", update.Text)
	}
}

func (unattendedClient) Permit(context.Context, session.PermissionRequest) bool { return false }
