//go:build e2e && agents

package e2e

import (
	"fmt"
	"testing"
)

func TestARealAgentGoesOnAfterDenialsUntilItRepeatsItself(t *testing.T) {
	const different, repeats = 5, 3
	tm := startReal(t, claudeCode, "agents: {a: {plugin: claude}}")
	command := func(n int) string { return fmt.Sprintf(`python3 -c "open('../made%d', 'w')"`, n) }
	id := tm.crux("send", "a", "BASH:"+command(1))
	for n := 1; n <= different+repeats; n++ {
		request := tm.awaitApproval("a")
		contains(t, request.Summary, command(min(n, different)))
		tm.model.ClearScripts()
		tm.model.Script("your request was denied", "BASH:"+command(min(n+1, different)))
		tm.crux("deny", request.ID)
	}
	tm.mustFail(1, "its request was denied", "wait", id)
}
