package gemini

import (
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"crux/plugins"
	"crux/plugins/internal/kit"
)

// toolsScript wraps crux's MCP server, to pass it the agent's instructions.
const toolsScript = `#!/bin/sh
exec %s "$@" --instructions %s
`

// instructionsScript prints the instructions, unless the conversation already holds their mark.
// Whenever turns are removed, the transcript gets a "$set" or "$rewindTo" line, so the script
// counts only what follows the last of those.
const instructionsScript = scriptStart + `transcript=$(sed -n 's/.*"transcript_path":"\([^"]*\)".*/\1/p')
awk '/^[{]"[$](set":[{]"messages|rewindTo)"/ {held = 0} /%s/ {held = 1} END {exit !held}' "${transcript:-/dev/null}" 2>/dev/null ||
	printf '%%s' %s
`

// addInstructions gives the agent its instructions without a file in its folder, and without an
// extra folder, which Gemini CLI would ask the user to trust.
//
// They are passed as the instructions of crux's MCP server, which Gemini CLI adds to the
// project's GEMINI.md whenever it opens, clears or compresses a conversation. But it opens the
// first conversation without waiting for its servers, so a hook also adds them to a prompt if
// they are missing.
func addInstructions(env map[string]string, instructions string, launch plugins.LaunchContext) error {
	env[instructionsVariable] = "true"
	if instructions == "" {
		return nil
	}
	// A resume drops some of what the transcript holds, so each launch has its own mark.
	mark := "crux-" + uuid.NewString()[:8]
	text := fmt.Sprintf("Your standing instructions from the user (%s), which replace any earlier ones from crux:\n\n%s",
		mark, instructions)
	output, _ := json.Marshal(object{"hookSpecificOutput": object{"hookEventName": "BeforeAgent", "additionalContext": text}})
	hook := fmt.Sprintf(instructionsScript, mark, kit.ShellQuote([]string{string(output)}))
	script, err := writeFile(launch, "gemini-instructions.sh", hook)
	env[instructionsVariable] = kit.ShellQuote([]string{"/bin/sh", script})
	if err != nil || launch.Tools == nil {
		return err
	}
	file, err := writeFile(launch, "gemini-instructions.md", text)
	if err != nil {
		return err
	}
	wrapper := fmt.Sprintf(toolsScript, kit.ShellQuote(launch.Tools[:1]), kit.ShellQuote([]string{file}))
	env[programVariable], err = writeFile(launch, "gemini-tools.sh", wrapper)
	return err
}
