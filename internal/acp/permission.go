package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/permit"
	"crux/internal/session"
	"crux/pkg/types"
)

type permissionRequest struct {
	ToolCall toolCall
	Options  []sdk.PermissionOption
}

// permit answers a request. It never picks an "always" option, which agents
// write into the user's settings.
func (t *turn) permit(ctx context.Context, request permissionRequest) sdk.RequestPermissionOutcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()

	before, call := t.track(request.ToolCall)
	if before.ID == "" {
		t.show(session.Tool, call.label())
	}
	option := func(kind sdk.PermissionOptionKind) int {
		return slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
	}
	choice := option(sdk.PermissionOptionKindAllowOnce)
	if choice < 0 {
		t.show(session.Warning, "rejected, as the agent offers no way to allow it just once: "+call.summary())
	}
	if choice < 0 || t.ctx.Err() != nil || !t.decide(ctx, call) {
		choice = option(sdk.PermissionOptionKindRejectOnce)
		t.rejected.Store(true)
	}
	if choice < 0 || t.ctx.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(request.Options[choice].OptionId)
}

func (t *turn) decide(ctx context.Context, call toolCall) bool {
	switch {
	case allows(t.settings, call):
		return true
	case t.settings.Permission == types.PermissionReadonly:
		t.show(session.Warning, "rejected, as the permission is readonly: "+call.summary())
	case t.interactive:
		return t.client.Permit(ctx, session.Request{Summary: call.summary()})
	default:
		t.show(session.Warning, "rejected, as nobody is here to approve it: "+call.summary())
	}
	return false
}

// allows reports whether the tier lets a call through unasked.
func allows(settings session.Settings, call toolCall) bool {
	tier := settings.Permission
	switch {
	case tier == types.PermissionAutonomous, call.Kind == "read", call.Kind == "search", len(settings.Tools) > 0 && call.ours:
		return true
	case tier == types.PermissionReadonly:
		return false
	case call.Kind == "execute":
		return tier == types.PermissionElevated || permit.Rules{Commands: settings.Allow, Dir: settings.Dir}.Allows(call.command(), call.dir())
	case call.Kind == "edit", call.Kind == "delete", call.Kind == "move":
		paths := call.paths()
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !permit.Inside(settings.Dir, path) })
	}
	return false
}
