package opencode

import (
	_ "embed" // for the plugin
	"net/url"
	"path/filepath"

	"crux/internal/sandbox"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

//go:embed guard.js
var guardPlugin string

// sandboxConfig returns the settings that make a confining script OpenCode's shell, and that load guard.js.
// given is the config that they are added to, and user is all of the user's.
func sandboxConfig(given, user object, launch plugins.LaunchContext) (object, error) {
	box := launch.Sandbox
	usersShell, _ := user.get("shell").(string)
	shell, err := kit.FindShell(launch.Getenv, usersShell, launch.Getenv("SHELL"))
	if err != nil {
		return nil, err
	}
	// OpenCode tells a shell's syntax by its name.
	script, err := kit.WriteScript(box, filepath.Base(shell), kit.ProofLine(box), "exec "+kit.ShellQuote(box.Command(shell))+` "$@"`)
	if err != nil {
		return nil, err
	}
	path, err := kit.WriteFile(launch.Dir, "opencode-guard.mjs", guardPlugin, 0o600)
	if err != nil {
		return nil, err
	}
	loaded, err := givenList[any](given, "plugin")
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path}
	loaded = append(loaded, []any{address.String(), object{{"guard", launch.Guard}}})
	return object{{"shell", script}, {"plugin", loaded}}, nil
}

// confinedRules allows what the sandbox and the guard hold. Reading is open to commands anyway.
func confinedRules() object {
	return object{
		rule("bash", "allow", "*"), rule("edit", "allow", "*"), rule("external_directory", "allow", "*"),
		rule("doom_loop", "allow", "bash"), // tests are often run three times in a row
	}
}

// usersQuestions returns the rules in the user's config that ask for a certain command or file.
func usersQuestions(config object) (asked object) {
	for _, name := range []string{"bash", "edit"} {
		for _, r := range config.at("permission", name) {
			if action, _ := r.value.(string); action == "ask" && r.key != "*" {
				asked = asked.merge(object{rule(name, "ask", r.key)})
			}
		}
	}
	return asked
}

// Guard returns why a call that guard.js reports is refused, or "".
func (Plugin) Guard(payload []byte, box *sandbox.Sandbox) string {
	call := kit.ParseJSON(payload)
	dir := call.Get("directory").Str
	var refusal error
	switch call.Get("tool").Str {
	case "bash":
		refusal = box.CheckCommand()
	case "edit", "multiedit", "write":
		refusal = box.CheckEdit(dir, call.Get("args.filePath").Str)
	case "apply_patch", "patch":
		refusal = kit.CheckEdits(box, dir, kit.PatchedFiles(call.Get("args.patchText").Str))
	}
	if refusal == nil {
		return ""
	}
	return refusal.Error()
}
