//go:build e2e

package connector_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"crux/internal/connector"
	"crux/internal/connector/session"
	"crux/internal/proc"
)

// Each browser sets a cookie and is ended in another way. The next must find them all.
func TestABrowserKeepsItsCookiesAndLeavesNoProcess(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><input>") }))
	defer site.Close()
	isolateCache(t)
	data := t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	t.Setenv("XDG_CONFIG_HOME", data)
	t.Setenv(proc.MarkVariable, data)
	script := turnScript(fmt.Sprintf(`
		if prompt == "wait" then praxis.cdp_evaluate(state.cdp_handle, "new Promise((resolve) => alert(window.keep = resolve))") end
		if prompt == "throw" then error("caught " .. select(2, pcall(praxis.cdp_evaluate, state.cdp_handle, "throw 'rate limit'"))) end
		if prompt == "fail" then praxis.cdp_fail("no .rate-limit") end
		if prompt == "own" then pcall(praxis.cdp_click, state.cdp_handle, "#none") error("no .rate-limit") end
		local h = praxis.cdp_spawn_and_connect({ path = praxis.find_browser(), url = %q, headless = true })
		state.cdp_handle, state.process_id = h, praxis.cdp_process_id(h)
		assert(praxis.cdp_wait_for_element(h, "input", 1, 0) and praxis.cdp_find_elements(h, "input") == 1)
		praxis.cdp_click(h, "input")
		praxis.cdp_type_text(h, prompt)
		praxis.cdp_press_key(h, "input", "=")
		return praxis.cdp_call(h, [[(given) => {
			document.cookie = document.querySelector("input").value + given.rest;
			return [document.cookie];
		}]], { rest = "1; max-age=3600" })[1]`, site.URL))
	aborted, abort := context.WithCancel(t.Context())
	defer abort()
	for _, step := range []struct {
		name, cookies string
		end           func(*connector.Session)
	}{
		{"abort", "abort=1", func(opened *connector.Session) {
			for _, prompt := range []string{"throw", "fail", "own"} {
				if _, err := opened.Prompt(t.Context(), prompt); err == nil || errors.As(err, new(session.NoRetryError)) == (prompt == "own") {
					t.Errorf("%s gave %#v", prompt, err)
				}
			}
			if _, err := opened.Prompt(aborted, "wait"); !errors.Is(err, context.Canceled) {
				t.Errorf("the abort gave %v", err)
			}
		}},
		{"down", "abort=1; down=1", func(*connector.Session) { _ = proc.Terminate(proc.Family{Mark: data}) }},
		{"kill", "abort=1; down=1; kill=1", func(*connector.Session) {
			for _, pid := range (proc.Family{Mark: data, RootOnly: true}).Members() {
				if proc.HasName(pid, filepath.Base(os.Args[0])) {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
		}},
	} {
		opened, err := connector.Open(t.Context(), script, session.Settings{}, &recordingClient{onUpdate: func(session.Update) { abort() }})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(opened.Close)
		wantReply(t, opened, step.name, step.cookies)
		family := proc.Family{Mark: data}.Members()
		step.end(opened)
		if !opened.HasEnded() {
			t.Errorf("the session outlives the %s", step.name)
		}
		opened.Close()
		awaitEnd(t, family...)
	}
	if _, err := os.Stat(data + "/crux/homes/try/profile"); err != nil {
		t.Error(err)
	}
}
