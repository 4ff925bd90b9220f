package recon

import (
	"context"
	"encoding/json"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// IsSignedOut reports whether a connector finds that its agent is not signed in. dir is the absolute path of
// the folder to check in. The result is false if the connector cannot tell. A built-in connector reads only the
// agent's settings for this, and runs no program.
func IsSignedOut(ctx context.Context, script catalog.Script, dir string) bool {
	returned, err := connector.Call(ctx, script, "recon", connector.CallOptions{
		SignInOnly: true,
		Settings:   session.Settings{Dir: dir, Permission: types.PermissionReadonly},
	}, nil)
	var result struct{ Authenticated *bool }
	if err != nil || json.Unmarshal(returned, &result) != nil {
		return false
	}
	return result.Authenticated != nil && !*result.Authenticated
}
