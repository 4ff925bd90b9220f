// Package hook is what an agent's hooks run.
//
// `crux hook` calls Record, which appends the hook's payload to a spool, so that nothing is
// lost while no supervisor is up. The runner reads the spool, and the agent's plugin decodes it.
// `crux permit` calls Permit, which grants a request for a command that `allow` lists.
// `crux guard` calls Guard, which judges the tool calls of an agent with a sandbox.
package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"crux/internal/runner/hook/permit"
	"crux/internal/runner/spool"
	"crux/internal/sandbox"
	"crux/plugins"
)

// maxPayload leaves room for the largest message with every byte escaped, and for a long reply.
const maxPayload = 16 << 20

// granted is what a PermissionRequest hook prints to grant a request.
const granted = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`

// Record appends a hook's payload to the spool at path. It fails only if it cannot read the
// payload. A spool that cannot be written is no error, since the screen is enough without hooks.
func Record(input io.Reader, path string) error {
	payload, err := readPayload(input)
	if err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err == nil {
		defer dir.Close()
		_ = spool.File{Dir: dir, Name: filepath.Base(path)}.Append(payload)
	}
	return nil
}

// Permit reads a PermissionRequest hook's payload, and grants the request if the rules
// allow its command. Otherwise it prints nothing, which leaves the request to a person.
func Permit(input io.Reader, output io.Writer, rules permit.Rules) error {
	payload, err := readPayload(input)
	if err != nil || !isAllowed(payload, rules) {
		return err
	}
	_, err = fmt.Fprintln(output, granted)
	return err
}

// Guard reads a hook's payload, and prints the adapter's answer for the sandbox in dir.
func Guard(input io.Reader, output io.Writer, dir string, adapter plugins.Confiner) error {
	payload, err := readPayload(input)
	if err != nil {
		return err
	}
	box, err := sandbox.Load(dir)
	if err != nil {
		return err
	}
	_ = box.ProveGuard() // on a full disk, the proof from the agent's start is still there
	_, err = io.WriteString(output, adapter.Guard(payload, box))
	return err
}

func isAllowed(payload []byte, rules permit.Rules) bool {
	var request struct {
		Dir   string `json:"cwd"`
		Tool  string `json:"tool_name"`
		Input struct {
			Command string `json:"command"`
		} `json:"tool_input"`
	}
	if json.Unmarshal(payload, &request) != nil || request.Tool != "Bash" {
		return false
	}
	rules.Dir = cmp.Or(rules.Dir, request.Dir)
	return rules.Allows(request.Input.Command, request.Dir)
}

// readPayload reads what an agent gives to a hook. If that is too large, it still reads
// to the end, so that the agent's write does not fail.
func readPayload(input io.Reader) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(input, maxPayload+1))
	if len(payload) > maxPayload {
		_, _ = io.Copy(io.Discard, input)
		return nil, fmt.Errorf("the hook's payload is over %d MiB, and is dropped", maxPayload>>20)
	}
	return payload, err
}
