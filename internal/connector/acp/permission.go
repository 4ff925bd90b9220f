package acp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/internal/runner/hook/permit"
	"crux/pkg/types"
)

type permissionRequest struct {
	ToolCall toolCall
	Options  []sdk.PermissionOption
}

// option returns the first option of a kind, or nil.
func (r permissionRequest) option(kind sdk.PermissionOptionKind) *sdk.PermissionOption {
	for _, option := range r.Options {
		if option.Kind == kind {
			return &option
		}
	}
	return nil
}

// handlePermission answers a permission request. It never picks an "always" option, because
// agents write those into the user's settings.
func (t *turn) handlePermission(ctx context.Context, request permissionRequest) sdk.RequestPermissionOutcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()

	before, call := t.trackCall(request.ToolCall)
	if before.ID == "" {
		t.send(session.CallBegan(call.ID, call.label()))
	}
	choice := request.option(sdk.PermissionOptionKindAllowOnce)
	if choice == nil {
		t.show(session.Warning, "rejected, as the agent offers no way to allow it just once: "+call.summary())
	}
	approved := choice != nil && t.ctx.Err() == nil && t.approve(ctx, call)
	if !approved {
		choice = request.option(sdk.PermissionOptionKindRejectOnce)
		if call.ID != "" {
			t.showCall(t.trackCall(toolCall{ID: call.ID, rejected: true}))
		}
		t.rejected.Store(true)
		t.idleSinceRejection.Store(true)
	}
	if choice == nil || t.ctx.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(choice.OptionId)
}

// approve decides whether a call may run. If the tier does not settle that, it asks a person.
func (t *turn) approve(ctx context.Context, call toolCall) bool {
	switch {
	case tierAllows(t.settings, t.keepsTier, call):
		return true
	case t.settings.Permission == types.PermissionReadonly:
		t.show(session.Warning, "rejected, as the permission is readonly: "+call.summary())
	case t.interactive:
		return t.client.Permit(ctx, session.PermissionRequest{Summary: call.summary(), Call: call.ID})
	default:
		t.show(session.Warning, "rejected, as nobody is here to approve it: "+call.summary())
	}
	return false
}

// tierAllows reports whether a call may run without a person's approval. With keepsTier, the
// agent has applied the tier itself, and asks only where it or the user wants a person to look.
func tierAllows(settings session.Settings, keepsTier bool, call toolCall) bool {
	tier := settings.Permission
	paths := call.paths()
	inside := !slices.ContainsFunc(paths, func(path string) bool { return !permit.IsInside(settings.Dir, path) })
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
		rules := permit.Rules{Commands: settings.Allow, Dir: settings.Dir}
		return tier == types.PermissionElevated || rules.Allows(call.command(), call.dir())
	case call.Kind == "edit", call.Kind == "delete", call.Kind == "move":
		return len(paths) > 0 && inside
	}
	return false
}

// isEnvFile matches the .env files that OpenCode asks about before it reads them.
func isEnvFile(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name+".", ".env.") && !strings.HasSuffix(name, ".env.example")
}
