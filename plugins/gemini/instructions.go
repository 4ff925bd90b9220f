package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"

	"crux/plugins"
	"crux/plugins/internal/kit"
)

// toolsScript stands for crux in the entry's MCP server.
const toolsScript = `#!/bin/sh
exec %s "$@" --instructions %s
`

// instructionsScript prints the instructions unless the conversation holds their
// mark. The transcript gets a copy of the conversation whenever turns leave it.
const instructionsScript = scriptStart + `transcript=$(sed -n 's/.*"transcript_path":"\([^"]*\)".*/\1/p')
awk '/^[{]"[$](set":[{]"messages|rewindTo)"/ {held = 0} /%s/ {held = 1} END {exit !held}' "${transcript:-/dev/null}" 2>/dev/null ||
	printf '%%s' %s
`

// addInstructions gives the agent its instructions with no file in its folder, and
// with no further folder, which Gemini CLI would ask the user to trust.
//
// They are the instructions of crux's MCP server, which Gemini CLI puts beside the
// project's GEMINI.md whenever it opens, clears or compresses a conversation. But it
// opens the first without waiting for its servers, so a hook adds them to a prompt
// where they are missing.
func addInstructions(env map[string]string, instructions string, launch plugins.LaunchContext) error {
	env[instructionsVariable] = "true"
	if instructions == "" {
		return nil
	}
	// A resume drops some of what the transcript holds, so each launch has its own mark.
	mark := "crux-" + kit.NewUUID()[:8]
	text := fmt.Sprintf("Your standing instructions from the user (%s), which replace any earlier ones from crux:\n\n%s", mark, instructions)
	output, _ := json.Marshal(object{"hookSpecificOutput": object{"hookEventName": "BeforeAgent", "additionalContext": text}})
	script, err := writeFile(launch, "gemini-instructions.sh", fmt.Sprintf(instructionsScript, mark, kit.ShellQuote([]string{string(output)})))
	env[instructionsVariable] = kit.ShellQuote([]string{"/bin/sh", script})
	if err != nil || launch.Tools == nil {
		return err
	}
	file, fileErr := writeFile(launch, "gemini-instructions.md", text)
	env[programVariable], err = writeFile(launch, "gemini-tools.sh", fmt.Sprintf(toolsScript, kit.ShellQuote(launch.Tools[:1]), kit.ShellQuote([]string{file})))
	return cmp.Or(fileErr, err)
}
