package acp

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// sessionResponse holds the fields that crux uses of the response to session/new or session/load.
type sessionResponse struct {
	SessionID sdk.SessionId
	Modes     struct {
		CurrentModeID  string
		AvailableModes []struct{ ID string }
	}
	ConfigOptions []configOption
}

type configOption struct {
	ID, Category string
	CurrentValue any
	Options      choices
}

// choices are an option's values, or groups of them.
type choices []struct {
	Value   string
	Options choices
}

func (c choices) values() []string {
	var values []string
	for _, choice := range c {
		if choice.Value != "" {
			values = append(values, choice.Value)
		}
		values = append(values, choice.Options.values()...)
	}
	return values
}

func (o sessionResponse) option(category string) (configOption, bool) {
	i := slices.IndexFunc(o.ConfigOptions, func(c configOption) bool { return c.Category == category || c.ID == category })
	if i < 0 {
		return configOption{}, false
	}
	return o.ConfigOptions[i], true
}

// configure sets the mode and the model of a session that has just opened.
func (a *Agent) configure(ctx context.Context, opened sessionResponse) error {
	if err := a.setMode(ctx, opened); err != nil {
		return fmt.Errorf("set the mode for permission %s: %w", a.settings.Permission, err)
	}
	if err := a.setModel(ctx, opened); err != nil {
		return fmt.Errorf("set the model %q: %w", a.settings.Model, err)
	}
	return nil
}

func (a *Agent) setModel(ctx context.Context, opened sessionResponse) error {
	model := a.settings.Model
	option, offered := opened.option("model")
	if model == "" || option.CurrentValue == model {
		return nil
	}
	if offered {
		return a.setOption(ctx, option, model)
	}
	// This method is older than config options. Gemini CLI still uses it.
	err := a.call(ctx, "session/set_model", map[string]any{"sessionId": a.sessionID, "modelId": model}, nil)
	if hasCode(err, codeMethodNotFound) {
		a.warnf("%s offers no choice of model over ACP; ask for %s in its arguments", a.name, model)
		return nil
	}
	return err
}

func (a *Agent) setOption(ctx context.Context, option configOption, value string) error {
	request := sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{
		SessionId: a.sessionID, ConfigId: sdk.SessionConfigId(option.ID), Value: sdk.SessionConfigValueId(value),
	}}
	return a.call(ctx, sdk.AgentMethodSessionSetConfigOption, request, nil)
}
