//go:build e2e && agents

package e2e

import (
	"path/filepath"
	"testing"

	"crux/e2e/mockapi"
)

// TestReadme runs the README's example: its team file, its plan and its commands.
func TestReadme(t *testing.T) {
	tm, _ := newTutorialProject(t, claudeCode, codexCLI)
	readme := readManualPage(t, "../README.md")
	files := readme.blocks("yaml")
	tm.write(filepath.Join(tm.root, ".crux", "config.yaml"), files[0])
	tm.write(filepath.Join(tm.root, "plan.yaml"), files[1])

	const discount = `TOOL:Write {"file_path": "discount.py", "content": "def discount(price): return price * 0.9"}`
	const tax = `TOOL:Write {"file_path": "tax.py", "content": "def with_tax(price): return price * 1.08"}`
	tm.model.Script("this is task discount.", discount+"\n"+reportDone("Add a discount function"))
	tm.model.Script("this is task tax.", tax+"\n"+reportDone("Add a sales tax function"))
	tm.model.Script("review task", "SAY:pass")

	// The tasks run at once. Holding one until the other is in review fixes the order of the merges.
	tm.model.Script("this is task tax.", "HOLD:tax")
	go func() {
		_, _ = tm.model.Wait(t.Context(), mockapi.Containing("review task discount")) // fails only once the test is over
		tm.model.Release("tax")
	}()

	commands := readme.commands()
	if len(commands) == 0 {
		t.Fatal("the README shows no commands")
	}
	for _, command := range commands {
		tm.runShown(command, 0)
	}
}
