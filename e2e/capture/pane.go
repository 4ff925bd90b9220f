package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/proc"
	"crux/pkg/types"
)

const (
	waitTimeout = 60 * time.Second
	// A plain tmux client gets no events from a pane, so wait polls it.
	pollInterval = 60 * time.Millisecond
	nobodyID     = 65534
)

// pane is the real agent in a tmux server of its own. After the first error its
// methods do nothing, so a scene reads as a plain list of steps.
type pane struct {
	ctx   context.Context
	kind  agentKind
	scene scene
	mock  *mockapi.Server
	agent realagent.Agent

	dir, project, socket string
	user                 *syscall.Credential
	pid                  int

	snapshots []snapshot
	err       error
}

// runScene runs one scene in a fresh home, and returns the screens that it recorded.
func runScene(ctx context.Context, k agentKind, s scene) ([]snapshot, error) {
	// The user's own temporary folder is avoided, as its name would show in the fixtures.
	dir, err := os.MkdirTemp("/tmp", "demo")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	p := &pane{ctx: ctx, kind: k, scene: s, mock: mockapi.Start(), dir: dir, project: filepath.Join(dir, "shop")}
	defer p.mock.Close()
	if err := os.Mkdir(p.project, 0o700); err != nil {
		return nil, err
	}
	if p.agent, err = k.setUp(filepath.Join(dir, "home"), p.mock.URL, p.project); err != nil {
		return nil, err
	}
	defer p.stop()
	s.steps(p)
	return p.snapshots, p.err
}

// start runs the agent with the given arguments.
func (p *pane) start(args ...string) {
	if p.scene.notRoot && os.Getuid() == 0 {
		p.user = &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
		p.check(filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobodyID, nobodyID) }))
	}
	if p.kind.args != nil {
		args = p.kind.args(args)
	}
	p.socket = filepath.Join(p.dir, rand.Text())
	session := []string{
		"-f", os.DevNull, "new-session", "-d", "-P", "-F", "#{pane_pid}", "-c", p.project,
		"-e", proc.MarkVariable + "=" + p.socket,
		"-x", strconv.Itoa(p.scene.width), "-y", strconv.Itoa(p.scene.height), p.agent.Binary,
	}
	// The default title is the machine's name, which fixtures should not carry.
	pid := p.tmux("", slices.Concat(session, args, []string{";", "select-pane", "-T", "pane"})...)
	p.pid, _ = strconv.Atoi(strings.TrimSpace(pid))
}

// check keeps the first error.
func (p *pane) check(err error) { p.err = cmp.Or(p.err, err) }

// write makes a file under the scene's folder.
func (p *pane) write(path, content string) {
	p.check(os.WriteFile(filepath.Join(p.dir, path), []byte(content), 0o600))
}

// closePipe waits until a command reads the project's named pipe, and then closes the pipe,
// which ends that command.
func (p *pane) closePipe(name string) {
	before := p.err
	fed := false
	p.err = nil // also after a failure, so that no command is left behind
	p.wait(func(*pane, snapshot) error {
		if fed {
			return nil
		}
		pipe, err := os.OpenFile(filepath.Join(p.project, name), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		fed = err == nil
		if fed {
			return pipe.Close()
		}
		return err
	})
	p.err = cmp.Or(before, p.err)
}

// stop ends the agent and all that it started: a node wrapper leaves its child behind.
func (p *pane) stop() {
	if p.pid == 0 {
		return
	}
	before := cmp.Or(p.err, proc.Terminate(proc.Family{Root: p.pid, Mark: p.socket}))
	p.err = nil
	p.tmux("", "kill-server") // which may have gone with its only pane
	p.pid = 0
	p.err = before
}

func (p *pane) tmux(input string, args ...string) string {
	if p.err != nil {
		return ""
	}
	cmd := exec.Command("tmux", append([]string{"-u", "-S", p.socket}, args...)...)
	cmd.Env = p.agent.Environ()
	cmd.Stdin = strings.NewReader(input)
	cmd.Dir = p.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out)
}

func (p *pane) press(keys ...string) { p.tmux("", append([]string{"send-keys"}, keys...)...) }

func (p *pane) paste(text string) {
	p.tmux(text, "load-buffer", "-", ";", "paste-buffer", "-p", "-d")
}

// send submits a prompt, and waits until the mock has it.
func (p *pane) send(prompt string) {
	p.paste(prompt)
	p.press("Enter")
	if p.err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, waitTimeout)
	defer cancel()
	if _, err := p.mock.Wait(ctx, mockapi.Containing(prompt)); err != nil {
		p.err = fmt.Errorf("send %q: %w\n%s", prompt, err, p.capture().screen().Text())
	}
}

// capture reads the screen, the cursor and the title in one command, so that they agree.
func (p *pane) capture() snapshot {
	out := p.tmux("", "display-message", "-p", "#{cursor_x} #{cursor_y} #{pane_width} #{pane_title}", ";", "capture-pane", "-p", "-e")
	var s snapshot
	var head string
	head, s.ansi, _ = strings.Cut(out, "\n")
	if fields := strings.SplitN(head, " ", 4); len(fields) == 4 {
		x, _ := strconv.Atoi(fields[0])
		y, _ := strconv.Atoi(fields[1])
		s.Width, _ = strconv.Atoi(fields[2])
		s.Cursor = types.Cursor{X: x, Y: y}
		s.Title = fields[3]
	}
	return s
}

// wait returns the screen once every condition has held for four polls in a row, which rules out
// a half-drawn screen.
func (p *pane) wait(conditions ...condition) snapshot {
	ctx, cancel := context.WithTimeout(p.ctx, waitTimeout)
	defer cancel()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for held := 0; p.err == nil; {
		s := p.capture()
		held++
		var unmet error
		for _, met := range conditions {
			unmet = errors.Join(unmet, met(p, s))
		}
		if unmet != nil {
			held = 0
		}
		if held == 4 {
			return s
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			p.err = fmt.Errorf("%w\n%s", errors.Join(ctx.Err(), unmet), s.screen().Text())
		}
	}
	return snapshot{}
}

// recordBlank records the screen of an agent that has only just been started.
func (p *pane) recordBlank() {
	p.snapshots = append(p.snapshots, snapshot{name: p.scene.name + "-blank", state: unknown.state, ansi: p.capture().ansi, Width: p.scene.width})
}

// record waits for the conditions, and records the screen as a fixture that must be read as
// expected.
func (p *pane) record(name string, expected want, conditions ...condition) {
	if p.err != nil {
		return
	}
	s := p.wait(conditions...)
	if p.err != nil {
		p.err = fmt.Errorf("%s: %w", name, p.err)
		return
	}
	s.name = p.scene.name + "-" + name
	s.state = expected.state
	s.Want = expected
	p.snapshots = append(p.snapshots, s)
}
