//go:build e2e && agents

package e2e

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/internal/project"
)

var plainAPI = flag.Bool("plain", false, "intercept the real agents on their way to an API without TLS")

// The mock is on loopback and in NO_PROXY, under an authority of the user's own.
// Each turn is held until the supervisor is dead, and then makes one more request.
func TestRealAgentsTrafficIsRecorded(t *testing.T) {
	t.Parallel()
	model := map[bool]func() *mockapi.Server{false: mockapi.StartTLS, true: mockapi.Start}[*plainAPI]()
	t.Cleanup(model.Close)
	tm := realTeam{newTeam(t, `
agents:
  anthropic: {plugin: claude, intercept: true, intercept_domains: [127.0.0.1]}
  openai: {plugin: codex, intercept: true, intercept_domains: [127.0.0.1]}
  gemini: {plugin: gemini, intercept: true, intercept_domains: [127.0.0.1]}`), model}
	tm.install(claudeCode, codexCLI, geminiCLI)
	if !*plainAPI {
		tm.env["NODE_EXTRA_CA_CERTS"] = filepath.Join(tm.home, "company.pem")
		tm.write(tm.env["NODE_EXTRA_CA_CERTS"], model.CertificatePEM())
	}
	tm.crux("up")

	ids := map[string]string{}
	for _, name := range []string{"anthropic", "openai", "gemini"} {
		ids[name] = tm.crux("send", name, "HOLD:dead\nBASH:echo hello\nSAY:answer of "+name)
	}
	for name := range ids {
		tm.request("answer of " + name)
	}
	tm.killSupervisor()
	model.Release("dead")
	for name := range ids {
		seen := tm.awaitExchange(name, "answer of "+name)
		equal(t, strings.HasPrefix(seen.API, name), true)
		equal(t, strings.HasPrefix(seen.URL, model.URL), true)
		equal(t, [3]int64{int64(seen.Status), seen.Tokens.Input, seen.Tokens.Output}, [3]int64{200, 100, 10})
	}
	tm.crux("up")
	for name, id := range ids {
		equal(t, tm.crux("wait", id), "answer of "+name)
	}

	tm.crux("down")
	must(t, filepath.WalkDir(project.Project(tm.root).State(), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("not-a-real-key")) {
			t.Errorf("%s holds a key", path)
		}
		return err
	}))
}
