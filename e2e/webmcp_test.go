//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/input"
)

// showServers writes the parrot's servers, and opens the form of the one named docs.
func showServers(tm *team, p *webPage, settings string) {
	tm.write(tm.parrotSettings(), settings)
	p.click("button", "MCP servers")
	p.click("[aria-label=docs] button", "Edit")
}

// saveServer submits the form, and waits for the list to be drawn again.
func (p *webPage) saveServer() {
	p.Helper()
	p.click("dialog button", "Save")
	p.see(".toast", "Changed docs")
	p.clearToasts()
}

// abandonForm closes a form that has been typed in.
func (p *webPage) abandonForm() {
	p.Helper()
	p.click("dialog button", "Cancel")
	p.click("dialog button", "Discard")
	p.gone("dialog", "")
}

func argumentRow(n int) string { return fmt.Sprintf(".mcp-args .row:nth-child(%d) ", n) }

func formSavesOnlyWhatChanged(tm *team, p *webPage) {
	settings := func(program, args string) string {
		return fmt.Sprintf("{\"mcpServers\": {\"docs\": { // why\r\n\"command\": %q,\n\"args\": [%s],\r\n\"env\": {\"KEY\": \"hush\"}}}}\n", program, args)
	}
	const odd = `"two\r\nlines", "", 8080, "--token", "hush-hush"`
	showServers(tm, p, settings("old", odd))
	equal(tm, strings.Contains(p.eval(`[...document.querySelectorAll("[name=arg]")].map(box => box.value)`), "hush"), false)
	p.gone("main .banner", "") // a comment is no fault
	p.snap("the form of a server")
	tm.write(tm.parrotSettings(), settings("old", odd+`, "--read-only"`))
	p.fill("[name=program]", "new")
	p.saveServer()
	equal(tm, tm.readFile(tm.parrotSettings()), settings("new", odd+`, "--read-only"`))

	// Arguments come, go and move around those that are odd or masked.
	p.click("[aria-label=docs] button", "Edit")
	p.click(argumentRow(6)+"button", "×")
	p.click(argumentRow(1)+"textarea", "")
	// A keyboard sends the key and its text as one event, which the page can cancel. chromedp sends two.
	callPage(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r"})
	p.press("first")
	p.click(argumentRow(2)+"button", "↑")
	p.saveServer()
	equal(tm, tm.readFile(tm.parrotSettings()), settings("new", `"first", `+odd))

	// The same field has changed in the file.
	p.click("[aria-label=docs] button", "Edit")
	theirs := settings("new", `"--safe", "first", `+odd)
	tm.write(tm.parrotSettings(), theirs)
	p.fill(argumentRow(1)+"textarea", "mine")
	p.click("dialog button", "Save")
	p.see("dialog .banner", "has changed meanwhile (args)")
	p.see("[aria-label=docs]", "--safe")
	p.snap("a conflict in the form")
	p.abandonForm()
	equal(tm, tm.readFile(tm.parrotSettings()), theirs)

	tm.write(tm.parrotSettings(), settings("another", odd))
	p.click("[aria-label=docs] button", "Remove")
	p.click("dialog button", "Remove")
	p.see(".toast", "has changed meanwhile")
	equal(tm, tm.readFile(tm.parrotSettings()), settings("another", odd))
}

func formDropsNothingUnasked(tm *team, p *webPage) {
	showServers(tm, p, `{"mcpServers": {"docs": {"command": "old", "env": {"KEY": "hush"}, "timeout": 5}}}`)
	p.fill("[name=kind]", "url")
	p.fill("[name=url]", "https://example.com/mcp")
	p.see("dialog label", "Delete env.KEY")
	equal(tm, p.posts(func() { p.click("dialog button", "Save") }), "")
	p.click("[name=drop]", "")
	p.snap("another kind")
	p.saveServer()
	equal(tm, tm.readFile(tm.parrotSettings()), `{"mcpServers": {"docs": {"timeout": 5, "url": "https://example.com/mcp"}}}`)
}

func cardIsOneEntry(tm *team, p *webPage) {
	path, repository := filepath.Join(tm.home, ".claude.json"), filepath.Join(tm.home, "app")
	tm.write(filepath.Join(repository, ".git", "HEAD"), "")
	tm.write(filepath.Join(repository, "sub", "file"), "")
	state := func(sub, disabled string) string {
		return fmt.Sprintf(`{"mcpServers": {"mine": {"command": "serve"}}, "projects": {%q: {"disabledMcpServers": [%s]},
			%q: {"mcpServers": {"docs": {"command": "root"}}}, %q: {"mcpServers": {%s}}}}`, tm.root, disabled, repository, repository+"/sub", sub)
	}
	tm.write(path, state(`"docs": {"command": "inner"}`, `"mine"`))
	p.visit("connectors?name=claudecode&tab=mcp")
	p.see("[aria-label=mine]", "disabledMcpServers")
	p.snap("servers")
	p.click("[aria-label=mine] button", "Enable")
	p.see("[aria-label=mine] button", "Disable")

	const second = "[aria-label=docs] + [aria-label=docs] "
	p.see(second+"code", "inner")
	p.click(second+"button", "Edit")
	p.see("dialog", repository+"/sub")
	p.fill("[name=program]", "changed")
	p.saveServer()
	equal(tm, tm.readFile(path), state(`"docs": {"command": "changed"}`, ""))
	p.click(second+"button", "Remove")
	p.click("dialog button", "Remove")
	p.see(".toast", "Removed docs")
	equal(tm, tm.readFile(path), state("", ""))
}

// mixedEnds has like lines that end differently. Its holes take the lines that change.
const mixedEnds = "{\r\n%s  \"a\": [\n    1\r\n  ],\n  \"b\": [\r\n    1\n  ],\r\n  \"c\": %s\n}\r\n"

func brokenFileIsShown(tm *team, p *webPage) {
	tm.write(tm.parrotSettings(), fmt.Sprintf(mixedEnds, "", "oops"))
	p.visit("connectors?name=parrot&tab=mcp")
	p.see(".banner", "settings.json:8: ")
	p.gone(".notice", "no MCP servers")
	p.snap("a broken file")
	p.click(".banner button", "Open file")
	p.click("button", "Reveal and edit")
	p.seeFaultAt(8)
}

func lineEndsStay(tm *team, p *webPage) {
	mended := fmt.Sprintf(mixedEnds, "  \"new\": 0,\r\n", "2")
	p.fill(".editor textarea", strings.ReplaceAll(mended, "\r", ""))
	p.click("button", "Save")
	p.see(".toast", "Saved settings.json")
	equal(tm, tm.readFile(tm.parrotSettings()), mended)
}
