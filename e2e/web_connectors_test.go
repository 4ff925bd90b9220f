//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// webChat is an open chat, with the scripted ACP agent unless told otherwise.
type webChat struct {
	webStream
	client *webClient
	id     string
}

func (w *webClient) openChat(request webBody) webChat {
	w.Helper()
	if request == nil {
		request = webBody{"connector": "acp", "args": []string{acpBinary()}}
	}
	stream := w.stream("POST /api/chat/open", request)
	return webChat{stream, w, unmarshal[string](w.team, stream.next("id", ""))}
}

func (c webChat) prompt(text string) {
	c.Helper()
	c.client.ok("POST /api/chat/prompt", webBody{"id": c.id, "text": text})
}

func (c webChat) reply() string {
	c.Helper()
	return unmarshal[map[string]string](c.team, c.next("reply", ""))["text"]
}

func (c webChat) pid() int { c.Helper(); c.prompt("pid"); return c.atoi(c.reply()) }

func TestWebChat(t *testing.T) {
	w := webWithoutTeam(t, daemonFor(t))
	chat := w.openChat(nil)
	chat.prompt("think hm ; say hello")
	chat.next("update", `"thought"`)
	chat.next("update", "hello")
	equal(t, chat.reply(), "hello")
	for allow, want := range map[bool]string{true: "once", false: "reject"} {
		chat.prompt("ask execute make all")
		answer := webBody{"id": chat.id, "request": unmarshal[webBody](w.team, chat.next("request", "make all"))["id"], "allow": allow}
		w.ok("POST /api/chat/answer", answer)
		equal(t, chat.reply(), want)
		w.gives(409, "POST /api/chat/answer", answer)
	}
	chat.prompt("ask execute " + hidingCommand)
	contains(t, unmarshal[map[string]string](w.team, chat.next("request", "rm a"))["summary"], spelledCommand)
	w.gives(409, "POST /api/chat/prompt", webBody{"id": chat.id, "text": "say more"})
	w.ok("POST /api/chat/interrupt", webBody{"id": chat.id})
	chat.next("error", `"interrupted":true`)
	chat.prompt("exit 3 broken")
	chat.next("error", `"interrupted":false`)
	chat.prompt("say again")
	equal(t, chat.reply(), "again")
	w.gives(400, "POST /api/chat/prompt", webBody{"id": chat.id, "text": ""})
	w.gives(400, "POST /api/chat/open", webBody{"connector": "nothing"})
	w.gives(400, "POST /api/chat/open", webBody{"connector": "codex", "permission": "all"})
}

func TestWebChatsEndWithTheirProcesses(t *testing.T) {
	w := webWithoutTeam(t, daemonFor(t))
	closed, left, last := w.openChat(nil), w.openChat(nil), w.openChat(nil)
	w.openChat(nil)
	w.gives(429, "POST /api/chat/open", webBody{"connector": "codex"})

	pid := closed.pid()
	w.ok("POST /api/chat/close", webBody{"id": closed.id})
	equal(t, w.isAlive(pid), false)
	w.gives(404, "POST /api/chat/prompt", webBody{"id": closed.id, "text": "hello"})
	w.openChat(nil) // there is room again

	pid = left.pid()
	left.prompt("say waiting ; hang")
	left.next("update", "waiting")
	must(t, left.Close())
	w.eventually("the agent of the page that left to end", func() bool { return !w.isAlive(pid) })

	pid = last.pid()
	w.stop()
	equal(t, w.isAlive(pid), false)
}

func TestWebEditsConfigsAndKeepsSecrets(t *testing.T) {
	w := webWithoutTeam(t, cruxBinary)
	const secret = "dummy-secret-0123456789"
	path, other := filepath.Join(w.home, ".codex", "config.toml"), filepath.Join(w.home, "other.toml")
	original := "[mcp_servers.docs]\ncommand = \"docs\"\nargs = [\"--token\", \"" + secret + "\"]\n"
	w.write(path, original)
	w.write(other, "")
	onDisk := func() string { data, err := os.ReadFile(path); must(t, err); return string(data) }
	write := func(status int, file string, content, version any) string {
		return w.gives(status, "POST /api/config/write", webBody{"connector": "codex", "file": file, "content": content, "version": version})
	}

	contains(t, w.ok("POST /api/recon", webBody{"connector": "codex"}), `["--token","[redacted]"]`)
	contains(t, w.ok("POST /api/config/list", webBody{"connector": "codex"}), path)
	masked := w.fields("POST /api/config/read", webBody{"connector": "codex", "file": path})
	equal(t, masked["content"], any(strings.Replace(original, secret, "[redacted]", 1)))
	equal(t, masked["masked"], true)
	revealed := w.fields("POST /api/config/read", webBody{"connector": "codex", "reveal": true})
	equal(t, revealed["content"], any(original))

	write(400, path, "# only this\n", masked["version"])
	write(400, path, masked["content"], revealed["version"])
	for status, flag := range map[int]string{200: "--token", 400: "--password"} {
		w.gives(status, "POST /api/mcp/set", webBody{"connector": "codex", "name": "docs", "server": webBody{"command": []string{"docs", flag, "[redacted]"}}})
	}
	w.gives(400, "POST /api/mcp/set", webBody{"connector": "codex", "name": "docs", "server": webBody{"args": []int{1}}})
	contains(t, write(422, path, "a = 1\nb = = 2\n", revealed["version"]), `"line":2`)
	write(400, other, "a = 1\n", revealed["version"])
	w.gives(400, "POST /api/config/read", webBody{"connector": "codex", "file": "../home/other.toml"})
	equal(t, onDisk(), original)
	contains(t, write(200, path, "# mine\n"+original, revealed["version"]), `"changed":true`)
	write(409, path, original, revealed["version"])

	w.ok("POST /api/mcp/add", webBody{"connector": "codex", "name": "wiki", "server": webBody{"command": []string{"wiki"}}})
	w.ok("POST /api/mcp/set", webBody{"connector": "codex", "name": "wiki", "file": path, "server": webBody{"env": webBody{"LANG": "cy"}}})
	contains(t, onDisk(), `"cy"`)
	w.ok("POST /api/mcp/remove", webBody{"connector": "codex", "name": "wiki"})
	equal(t, strings.TrimSpace(onDisk()), strings.TrimSpace("# mine\n"+original))

	// A very long value is shown cut, with no mask in it.
	w.write(path, "[mcp_servers.docs]\ncommand = \"docs\"\nargs = [\""+strings.Repeat("word ", 1000)+"\"]\n")
	masked = w.fields("POST /api/config/read", webBody{"connector": "codex"})
	write(400, path, masked["content"], w.fields("POST /api/config/read", webBody{"connector": "codex", "reveal": true})["version"])
	w.gives(400, "POST /api/mcp/set", webBody{"connector": "codex", "name": "docs", "server": webBody{"command": []string{"docs", "word …"}}})

	w.write(path, original+"broken")
	equal(t, strings.Contains(w.gives(422, "POST /api/config/read", webBody{"connector": "codex", "file": path}), secret), false)
}

func TestWebManagesScripts(t *testing.T) {
	w := webWithoutTeam(t, cruxBinary)
	contains(t, w.ok("POST /api/scripts/new", webBody{"name": "parrot"}), `"short_name":"parrot"`)
	w.gives(409, "POST /api/scripts/new", webBody{"name": "parrot"})
	w.gives(422, "POST /api/scripts/new", webBody{"name": "../parrot"})
	mine := w.fields("GET /api/scripts/source?name=parrot", nil)
	source := mine["source"].(string)
	save := func(status int, name, source string, revision any) string {
		return w.gives(status, "POST /api/scripts/save", webBody{"name": name, "source": source, "revision": revision})
	}
	contains(t, save(422, "parrot", "local a = 1\nlocal = 2\n", mine["revision"]), `"line":2`)
	saved := unmarshal[webBody](w.team, save(200, "parrot", source+"-- more\n", mine["revision"]))
	save(409, "parrot", source, mine["revision"])
	save(200, "parrot", source, saved["revision"])

	w.ok("POST /api/scripts/upload", webBody{"source": strings.ReplaceAll(source, "parrot", "echo")})
	again := webBody{"source": strings.ReplaceAll(source, "parrot", "echo") + "-- again\n"}
	again["replace"] = unmarshal[webBody](w.team, w.gives(409, "POST /api/scripts/upload", again))["taken"]
	w.ok("POST /api/scripts/upload", again)
	contains(t, w.gives(409, "POST /api/scripts/upload", again), "has changed meanwhile")
	chat := w.openChat(webBody{"connector": "echo"})
	chat.prompt("hello")
	equal(t, chat.reply(), "hello")
	w.ok("POST /api/scripts/disable", webBody{"name": "echo"})
	contains(t, w.gives(400, "POST /api/recon", webBody{"connector": "echo"}), "disabled")
	w.ok("POST /api/scripts/enable", webBody{"name": "echo"})
	contains(t, w.ok("GET /api/scan?fresh=1", nil), `"short_name":"echo","name":"echo","available":true`)
	w.ok("POST /api/scripts/delete", webBody{"name": "echo"})
	w.gives(400, "GET /api/scripts/source?name=echo", nil)

	builtIn := w.fields("GET /api/scripts/source?name=codex", nil)
	contains(t, builtIn["warning"].(string), "upgrade")
	contains(t, save(200, "codex", builtIn["source"].(string)+"-- mine\n", builtIn["revision"]), `"replaces_builtin":true`)
	equal(t, w.fields("GET /api/scripts/source?name=codex", nil)["origin"], "user")
	w.gives(409, "POST /api/scripts/delete", webBody{"name": "codex", "origin": "builtin"})
	w.gives(400, "POST /api/scripts/reset", webBody{})
	w.ok("POST /api/scripts/reset", webBody{"name": "codex"})
	equal(t, w.fields("GET /api/scripts/source?name=codex", nil)["origin"], "builtin")

	// A project's script that fails if it is run.
	w.write(filepath.Join(w.root, ".crux", "agents", "codex.lua"), `error("the project's script ran") return { short_name = "codex" }`)
	listed := w.ok("GET /api/scripts", nil)
	contains(t, listed, `"origin":"project"`)
	equal(t, strings.Contains(listed+w.ok("POST /api/recon", webBody{"connector": "codex"}), "script ran"), false)
	equal(t, w.fields("GET /api/scripts/source?name=codex&origin=project", nil)["error"], "")
}
