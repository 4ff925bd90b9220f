package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"crux/pkg/types"
)

// answerOnlyModes are the modes in which an agent only answers or plans. A resumed session
// is in one of them if its tier was readonly before.
var answerOnlyModes = []string{"ask", "plan"}

// preferredModes lists the modes of real agents that suit a tier, best first. Below autonomous,
// those are modes in which the agent asks before it acts, whatever the user's default is.
// The order matters, because one name can mean different things: in Claude Code's auto and
// in Codex's agent, a model approves the requests.
func preferredModes(tier types.Permission, current string) []string {
	switch tier {
	case types.PermissionReadonly:
		return []string{"read-only", "default", "ask", "plan"}
	case types.PermissionAutonomous:
		suited := []string{"full-access", "agent-full-access"}
		if slices.Contains(answerOnlyModes, current) {
			suited = append(suited, "default", "build", "agent")
		}
		return suited
	}
	return []string{"default", "workspace-write", "auto", "read-only", "build", "agent"}
}

// modeName drops the URL that some agents put before a mode's name.
func modeName(id string) string { return id[strings.LastIndex(id, "#")+1:] }

// setMode puts the session in a mode that suits the tier. If there is none, it is no error
// for an agent that has no modes, nor for an autonomous one, whose requests are all granted.
func (a *Agent) setMode(ctx context.Context, opened sessionResponse) error {
	option, _ := opened.option("mode")
	current, _ := option.CurrentValue.(string)
	current = cmp.Or(opened.Modes.CurrentModeID, current)
	var offered []string
	for _, mode := range opened.Modes.AvailableModes {
		offered = append(offered, mode.ID)
	}
	hasModeList := len(offered) > 0 // otherwise the mode is a config option
	if !hasModeList {
		offered = option.Options.values()
	}

	mode, found := firstMode(append([]string{current}, offered...), preferredModes(a.settings.Permission, modeName(current)))
	switch {
	case a.keepsOpenCodeAgent(current), found && mode == current:
		return nil
	case found && hasModeList:
		request := sdk.SetSessionModeRequest{SessionId: a.sessionID, ModeId: sdk.SessionModeId(mode)}
		return a.call(ctx, sdk.AgentMethodSessionSetMode, request, nil)
	case found:
		return a.setOption(ctx, option, mode)
	case len(offered) == 0, a.settings.Permission == types.PermissionAutonomous, a.info.AgentInfo.Name == openCodeName:
		return nil
	}
	if _, known := firstMode(offered, answerOnlyModes); known {
		a.warnf("%s stays in its mode %q, in which it may act without asking", a.name, current)
		return nil
	}
	return fmt.Errorf("crux knows none of the modes of %s (%s) as one in which it asks before it acts; "+
		"use permission autonomous to let it run in its own mode, or update crux", a.name, strings.Join(offered, ", "))
}

// firstMode returns the id of the first of the named modes that the agent offers.
func firstMode(offered, names []string) (string, bool) {
	for _, name := range names {
		if i := slices.IndexFunc(offered, func(id string) bool { return modeName(id) == name }); i >= 0 {
			return offered[i], true
		}
	}
	return "", false
}
