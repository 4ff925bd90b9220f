package recon

import (
	"context"
	"encoding/json"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// SignedOut reports that a connector finds its agent not signed in, in the absolute
// folder dir. It is false where the connector cannot tell. A built-in connector
// answers from the agent's settings alone, and runs no program.
func SignedOut(ctx context.Context, script catalog.Script, dir string) bool {
	returned, err := connector.Call(ctx, script, "recon", connector.Context{
		SignInOnly: true,
		Settings:   session.Settings{Dir: dir, Permission: types.PermissionReadonly},
	}, nil)
	var result struct{ Authenticated *bool }
	return err == nil && json.Unmarshal(returned, &result) == nil && result.Authenticated != nil && !*result.Authenticated
}
