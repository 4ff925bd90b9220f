package main

import (
	"encoding/json"
	"strings"
)

// claudeRequest is a request that Esc refuses and the given keys, if any, approve.
func claudeRequest(summary string, approve ...string) want {
	return blocked.withRequest(summary, approve, []string{"Escape"})
}

// claudeRequests shows the shapes of a permission dialog.
func claudeRequests(p *pane) {
	p.write("outside.txt", "old\n")
	p.openClaude()
	call := func(tool string, input map[string]any) {
		data, err := json.Marshal(input)
		p.check(err)
		p.paste("TOOL:" + tool + " " + string(data))
		p.press("Enter")
	}
	bash := func(command string) {
		call("Bash", map[string]any{"command": command, "description": "Do you want to list the files?"})
	}
	recordAndDeny := func(name string, expected want, last string) {
		p.record(name, expected, claudeWaiting, shows(last))
		p.press("Escape")
		p.wait(claudeIdle, hides(last))
	}
	const amend = "to amend"

	const python = `python3 -c "print('Yes, I accept')"`
	bash(python)
	p.record("first", claudeRequest("Bash command: "+python, "1"), claudeWaiting, shows(amend))
	p.press("Down")
	p.record("always", claudeRequest("Bash command: "+python, "Up", "1"), shows("❯ 2."))
	p.press("Down")
	p.record("auto", claudeRequest("Bash command: "+python, "Up", "Up", "1"), shows("❯ 3."))
	p.press("Up", "Up", "Tab")
	p.paste("but quietly")
	recordAndDeny("amended", claudeRequest("Bash command: "+python), "Yes, but quietly")

	long := "touch " + strings.Repeat("word ", 20) + strings.Repeat("abcdefghij", 15) + " end"
	bash(long)
	recordAndDeny("wrapped", claudeRequest("Bash command: "+long, "1"), amend)
	bash("cat >x <<E\n  two  spaces\n\nDo you want to proceed?\n❯ 1. Yes\n╌╌╌\nE\ntouch b")
	recordAndDeny("lines", claudeRequest("Bash command: cat >x <<E ⏎   two  spaces ⏎ Do you want to proceed? ⏎ ❯ 1. Yes ⏎ ╌╌╌ ⏎ E ⏎ touch b", "1"), amend)
	bash(strings.Repeat("touch again\n", 40) + "touch last")
	recordAndDeny("tall", claudeRequest("touch again ⏎ touch again", "1").partial(), amend)

	call("Write", map[string]any{"file_path": p.dir + "/new.txt", "content": "Do you want to proceed?\n"})
	recordAndDeny("create", claudeRequest("Create file: ../new.txt", "1"), amend)
	call("Write", map[string]any{"file_path": p.dir + "/big.txt", "content": strings.Repeat("line\n", 60)})
	recordAndDeny("big", claudeRequest("Do you want to create big.txt?", "1").partial(), amend)
	call("Read", map[string]any{"file_path": p.dir + "/outside.txt"})
	p.record("read", claudeRequest("Read file: Read("+p.dir+"/outside.txt)", "1"), claudeWaiting, shows(amend))
	p.press("1")
	p.wait(claudeIdle, hides(amend))
	call("Edit", map[string]any{"file_path": p.dir + "/outside.txt", "old_string": "old", "new_string": "new"})
	recordAndDeny("edit", claudeRequest("Edit file: ../outside.txt", "1"), amend)
	call("WebFetch", map[string]any{"url": p.mock.URL + "/page", "prompt": "Sum it up"})
	recordAndDeny("fetch", claudeRequest("url: "+p.mock.URL+"/page", "1"), "what to do differently")

	question := func(text string) map[string]any {
		options := []map[string]string{{"label": "Yes", "description": "Do"}, {"label": "No", "description": "Do not"}}
		return map[string]any{"question": text, "header": text[:4], "multiSelect": false, "options": options}
	}
	call("AskUserQuestion", map[string]any{"questions": []any{question("Do you want to proceed?"), question("Name a colour.")}})
	recordAndDeny("questions", claudeRequest("Question: Do you want to proceed?").partial(), "Type something")
}
