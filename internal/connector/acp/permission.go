package acp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/internal/runner/permit"
	"crux/pkg/types"
)

type permissionRequest struct {
	ToolCall toolCall
	Options  []sdk.PermissionOption
}

// handlePermission answers a request. It never picks an "always" option, which agents
// write into the user's settings.
func (t *turn) handlePermission(ctx context.Context, request permissionRequest) sdk.RequestPermissionOutcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()

	before, call := t.trackCall(request.ToolCall)
	if before.ID == "" {
		t.send(session.CallBegan(call.ID, call.label()))
	}
	option := func(kind sdk.PermissionOptionKind) int {
		return slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
	}
	choice := option(sdk.PermissionOptionKindAllowOnce)
	if choice < 0 {
		t.show(session.Warning, "rejected, as the agent offers no way to allow it just once: "+call.summary())
	}
	if choice < 0 || t.ctx.Err() != nil || !t.approve(ctx, call) {
		choice = option(sdk.PermissionOptionKindRejectOnce)
		if call.ID != "" {
			t.showCall(t.trackCall(toolCall{ID: call.ID, rejected: true}))
		}
		t.rejected.Store(true)
		t.idleSinceRejection.Store(true)
	}
	if choice < 0 || t.ctx.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(request.Options[choice].OptionId)
}

func (t *turn) approve(ctx context.Context, call toolCall) bool {
	switch {
	case tierAllows(t.settings, t.keepsTier, call):
		return true
	case t.settings.Permission == types.PermissionReadonly:
		t.show(session.Warning, "rejected, as the permission is readonly: "+call.summary())
	case t.interactive:
		return t.client.Permit(ctx, session.Request{Summary: call.summary(), Call: call.ID})
	default:
		t.show(session.Warning, "rejected, as nobody is here to approve it: "+call.summary())
	}
	return false
}

// tierAllows reports whether the tier lets a call through unasked. An agent that keeps the
// tier by its own rules asks only where it or the user wants a person to look.
func tierAllows(settings session.Settings, keepsTier bool, call toolCall) bool {
	tier := settings.Permission
	paths := call.paths()
	inside := !slices.ContainsFunc(paths, func(path string) bool { return !permit.Inside(settings.Dir, path) })
	switch {
	case tier == types.PermissionAutonomous, len(settings.Tools) > 0 && call.isCruxTool:
		return true
	case keepsTier:
		return false
	case call.Kind == "read", call.Kind == "search":
		return inside && !slices.ContainsFunc(paths, isEnvFile)
	case tier == types.PermissionReadonly:
		return false
	case call.Kind == "execute":
		return tier == types.PermissionElevated || permit.Rules{Commands: settings.Allow, Dir: settings.Dir}.Allows(call.command(), call.dir())
	case call.Kind == "edit", call.Kind == "delete", call.Kind == "move":
		return len(paths) > 0 && inside
	}
	return false
}

// isEnvFile goes by the names that OpenCode asks about.
func isEnvFile(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name+".", ".env.") && !strings.HasSuffix(name, ".env.example")
}
