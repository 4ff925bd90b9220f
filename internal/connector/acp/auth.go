package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

const codeAuthRequired = -32000

type authMethod struct{ ID, Name, Description string }

// keyVariable names the variable that a method takes its key from, as the id
// openai-api-key does OPENAI_API_KEY. Any other method may open a browser.
func (m authMethod) keyVariable() string {
	if name := strings.ToUpper(strings.ReplaceAll(m.ID, "-", "_")); strings.HasSuffix(name, "_API_KEY") {
		return name
	}
	return ""
}

// withSignIn makes a request, and again after signing in if the agent asks for
// that and has a key. It never does so unasked: agents store the method, which
// would replace the user's own login.
func (a *Agent) withSignIn(ctx context.Context, request func() error) error {
	err := request()
	if !needsAuth(err) {
		return err
	}
	methods := a.info.AuthMethods
	if i := slices.IndexFunc(methods, func(m authMethod) bool { return m.keyVariable() != "" && a.getenv(m.keyVariable()) != "" }); i >= 0 && !a.hasGeminiLogin() {
		if err := a.call(ctx, sdk.AgentMethodAuthenticate, sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(methods[i].ID)}, nil); err != nil {
			return a.signInError(err)
		}
		if err = request(); !needsAuth(err) {
			return err
		}
	}
	return a.signInError(err)
}

func needsAuth(err error) bool {
	var rpcErr *agentError
	return errors.As(err, &rpcErr) && rpcErr.code == codeAuthRequired
}

// signInError does not wrap its cause, so that nobody takes it for a lost conversation.
func (a *Agent) signInError(cause error) error {
	ways := []string{"run the agent in a terminal and sign in there"}
	for _, method := range a.info.AuthMethods {
		if name := method.keyVariable(); name != "" {
			ways = append(ways, "set "+name)
		} else if strings.Contains(method.Description, "`") { // it names a command
			ways[0] = method.Description
		}
	}
	return fmt.Errorf("%s; to sign in: %s", cause.Error(), strings.Join(ways, ", or "))
}
