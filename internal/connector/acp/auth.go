package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// authMethod is a way to sign in that an agent offers.
type authMethod struct{ ID, Description string }

// keyVariable returns the variable that holds the method's API key, such as OPENAI_API_KEY for
// the id openai-api-key. It returns "" for any other method, which may open a browser.
func (m authMethod) keyVariable() string {
	if name := strings.ToUpper(strings.ReplaceAll(m.ID, "-", "_")); strings.HasSuffix(name, "_API_KEY") {
		return name
	}
	return ""
}

// withSignIn makes a request. If the agent demands a sign-in and has an API key, it signs in
// and tries again. It never signs in unasked, because agents store the method, and that would
// replace the user's login.
func (a *Agent) withSignIn(ctx context.Context, request func() error) error {
	err := request()
	if !needsAuth(err) {
		return err
	}
	i := slices.IndexFunc(a.info.AuthMethods, a.hasKeyFor)
	if i < 0 || a.hasGeminiLogin() {
		return a.signInError(err)
	}
	signIn := sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(a.info.AuthMethods[i].ID)}
	if err := a.call(ctx, sdk.AgentMethodAuthenticate, signIn, nil); err != nil {
		return a.signInError(err)
	}
	err = request()
	if needsAuth(err) {
		return a.signInError(err)
	}
	return err
}

func (a *Agent) hasKeyFor(method authMethod) bool {
	name := method.keyVariable()
	return name != "" && a.getenv(name) != ""
}

func needsAuth(err error) bool {
	return hasCode(err, codeAuthRequired)
}

// signInError tells the user how to sign in. It does not wrap its cause, since loadSession
// takes any agentError to mean that the conversation is lost.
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
