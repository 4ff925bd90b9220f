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

// answerOnlyModes only answer or plan. A loaded session is in one if it was readonly.
var answerOnlyModes = []string{"ask", "plan"}

// preferredModes lists the modes of real agents that suit a tier, best first: those in
// which the agent asks, whatever the user's own default is. The order matters, as one
// name can mean two things: Claude Code's auto and Codex's agent let a model approve.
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

// modeName drops the address that some agents put before a mode's name.
func modeName(id string) string { return id[strings.LastIndex(id, "#")+1:] }

// setMode puts the session in a mode that suits the tier. An agent that has no modes
// stays as it is, and so does an autonomous one, whose every request is granted.
func (a *Agent) setMode(ctx context.Context, opened sessionResponse) error {
	option, _ := opened.option("mode")
	current, _ := option.CurrentValue.(string)
	current = cmp.Or(opened.Modes.CurrentModeID, current)
	var offered []string
	for _, mode := range opened.Modes.AvailableModes {
		offered = append(offered, mode.ID)
	}
	byMethod := len(offered) > 0
	if !byMethod {
		offered = option.Options.values()
	}

	mode, found := firstMode(append([]string{current}, offered...), preferredModes(a.settings.Permission, modeName(current)))
	switch {
	case a.keepsOpenCodeAgent(current), found && mode == current:
		return nil
	case found && byMethod:
		return a.call(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: a.sessionID, ModeId: sdk.SessionModeId(mode)}, nil)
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

// firstMode returns the id of the first of the named modes that is on offer.
func firstMode(offered, names []string) (string, bool) {
	for _, name := range names {
		if i := slices.IndexFunc(offered, func(id string) bool { return modeName(id) == name }); i >= 0 {
			return offered[i], true
		}
	}
	return "", false
}
