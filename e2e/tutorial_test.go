//go:build e2e && agents

package e2e

import (
	"strings"
	"testing"
)

// TestTutorial runs the tutorial's commands, in order, as its reader would.
func TestTutorial(t *testing.T) {
	tm, initCommand := newTutorialProject(t, codexCLI)

	const subject = "Let total take a discount"
	const breakTest = `BASH:printf 'def total(prices, discount):\n    return sum(prices) - discount\n' >prices.py`
	const fixTest = "EDIT:prices.py def total(prices, discount): => def total(prices, discount=0):"
	const addTax = "BASH:echo 'def with_tax(price): return price * 1.08' >tax.py"
	tm.model.Script("this is task t1.", breakTest+"\n"+reportDone(subject))
	tm.model.Script("TypeError", fixTest+"\n"+reportDone(subject)+"\nSAY:The discount is now optional.")
	tm.model.Script("this is task t2.", `CRUX:report_task {"status": "needs_input", "note": "Which tax rate should I use?"}`)
	tm.model.Script("Use 8 percent", addTax+"\n"+reportDone("Add sales tax"))
	tm.model.Script("review task", "SAY:pass")
	tm.model.Script("Create the empty file", "BASH:touch ../hello.txt\nSAY:I could not create ../hello.txt, since the sandbox refused it.")

	for _, command := range readManualPage(t, "../docs/tutorial.md").commands() {
		wantStatus := 0
		switch {
		case strings.HasPrefix(command.line, "crux init"):
			command.line = strings.Replace(command.line, "crux init", initCommand, 1)
		case strings.HasSuffix(command.line, "--no-input"):
			wantStatus = 4
		}
		tm.runShown(command, wantStatus)
	}
	equal(t, tm.exists("hello.txt"), false)
	tm.mustFail(1, "not running", "status")
	log := tm.mustSucceed(tm.start("", "git", "log", "--format=%s", "main")(), "git log")
	equal(t, log, "Add sales tax\n"+subject+"\nAdd prices")
}
