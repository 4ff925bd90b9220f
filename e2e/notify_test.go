//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/notify"
	"crux/pkg/types"
)

// program puts a shell script on the team's PATH, in the place of one of the system's.
func (tm *team) program(name, script string) {
	tm.write(filepath.Join(tm.home, "bin", name), "#!/bin/sh\n"+script)
	tm.env["PATH"] = filepath.Join(tm.home, "bin") + ":" + tm.env["PATH"]
}

func (tm *team) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(tm.logs, name)) // empty until it is written
	return string(data)
}

func TestOneNoticePerCause(t *testing.T) {
	t.Parallel()
	posted := make(chan notify.Notice, 100)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice notify.Notice
		if json.NewDecoder(r.Body).Decode(&notice) == nil {
			posted <- notice
		}
	}))
	defer webhook.Close()
	tm := newTeam(t, `
agents: {a: {plugin: fake}, echo: {plugin: fake}, once: {plugin: fake, restart: never}}
routes: [{from: echo, to: echo}, {from: echo, to: echo, template: twice}]
limits: {max_hops: 2}
notify:
  desktop: true
  webhook: ${HOOK}
  command: [sh, -c, 'echo "$CRUX_NOTICE_CAUSE $CRUX_NOTICE_AGENT" >>../logs/command']
  on: [blocked, held, loop, crash_loop, idle]`)
	tm.env["HOOK"] = webhook.URL
	for _, name := range []string{"notify-send", "osascript"} {
		tm.program(name, `echo "$*" >>../logs/desktop`)
	}
	tm.crux("up")
	delete(tm.env, "HOOK") // as from another shell
	tm.crux("up")
	tm.crux("send", "a", "ask") // it stays open, so that the team is idle only at the end
	request := tm.awaitApproval("a")
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "70")
	tm.crux("send", "echo", "again")
	for range 3 {
		tm.try("send", "once", "say Error: boom", "--wait")
	}
	tm.crux("resume", "once")
	tm.try("send", "once", "exit 1", "--wait")
	tm.awaitState("once", types.StateExited)
	tm.crux("deny", request.ID)

	var heard []string
	for notice := (notify.Notice{}); notice.Cause != types.CauseIdle; {
		notice = <-posted
		heard = append(heard, fmt.Sprint(notice.Cause, " ", notice.Agent))
	}
	want := "blocked a,crash_loop once,held once,idle ,loop echo"
	equal(t, strings.Join(slices.Sorted(slices.Values(heard)), ","), want)
	tm.crux("down") // which lets the commands finish
	equal(t, strings.Join(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(tm.read("command"), "\n"), "\n")), ","), want)
	contains(t, tm.read("desktop"), "a: needs a person: Proceed? [y/n]")
}

func TestAttachedPersonSeesAndHearsANotice(t *testing.T) {
	tm := startTeam(t, pair)
	term := tm.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen("b (checker) ready")
	term.run("set-hook", "-g", "alert-bell", "set -g @rang yes")
	tm.crux("send", "b", "ask")
	term.awaitScreen("crux: b: needs a person: Proceed? [y/n]")
	tm.eventually("the bell", func() bool { return term.run("show", "-gqv", "@rang") == "yes" })
}

func TestMachineStaysAwakeWhileWorkIsPending(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		tm.program(name, fmt.Sprintf("echo held >>%[1]q; cat; echo released >>%[1]q", filepath.Join(tm.logs, "awake")))
	}
	tm.crux("up")
	equal(t, tm.read("awake"), "")
	tm.startTurn("a", "hold gate")
	tm.eventually("the hold", func() bool { return tm.read("awake") == "held\n" })
	tm.openGate("gate")
	tm.eventually("its release", func() bool { return tm.read("awake") == "held\nreleased\n" })
}
