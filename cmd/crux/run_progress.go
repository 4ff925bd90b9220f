package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"crux/internal/api"
	"crux/internal/task/plan"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// awaitOutcome shows a plan's progress, and returns its latest state once that is final or ctx has ended.
func awaitOutcome(ctx context.Context, client *api.Client, request types.Plan, isAttended bool) (plan.Result, error) {
	progress := &planProgress{started: time.Now(), until: request.Run.Until, lastLines: map[string]string{}}
	defer progress.withoutTable(func() {})
	onLost := client.OnLost
	client.OnLost = func(reason error) {
		progress.withoutTable(func() { onLost(reason) })
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan plan.Result)
	ended := make(chan error)
	go func() {
		_, err := client.Follow(ctx, func(tasks []types.Task) bool {
			results <- plan.ResultOf(request.Tasks, tasks)
			return false
		})
		ended <- err
	}()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()

	result := plan.ResultOf(request.Tasks, nil)
	for !result.IsFinal(isAttended) {
		select {
		case result = <-results:
		case <-resized:
		case <-ticker.C:
		case err := <-ended:
			return result, err
		}
		progress.show(result.All())
		if request.Run.IsOver(time.Now()) {
			result = result.PastDeadline()
			isAttended = false // whoever set the deadline does not want the command to wait for them beyond it
		}
	}
	cancel()
	for {
		select {
		case <-results:
		case <-ended:
			return result, nil
		}
	}
}

// planProgress shows tasks on standard error: as a table on a terminal, and else as a line for each change.
type planProgress struct {
	started, until time.Time

	mu       sync.Mutex
	hasTable bool
	// lastLines has the line that was last printed for each task id.
	lastLines map[string]string
}

func (p *planProgress) show(tasks []types.Task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	width, height, isLive := liveSize(os.Stderr)
	p.hasTable = isLive && len(tasks) > 0
	if !p.hasTable {
		p.printChanges(tasks)
		return
	}
	lines := progressTable(tasks, p.describeTime(), width, height)
	// The cursor rests at the table's start. A terminal that is resized moves it along with that text, so
	// however the old lines were wrapped, the next table begins in the right place.
	frame := strings.Join(lines, ansi.EraseLineRight+"\r\n") + ansi.EraseScreenBelow
	if len(lines) > 1 {
		frame += ansi.CursorUp(len(lines) - 1)
	}
	// A terminal may draw a character wider than crux has measured it, and must not wrap the line for that.
	fmt.Fprint(os.Stderr, "\r", ansi.ResetModeAutoWrap, frame, "\r", ansi.SetModeAutoWrap)
}

// withoutTable erases the table, and calls write in its place.
func (p *planProgress) withoutTable(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hasTable {
		// The line is erased first, since tmux keeps a screen in its history that is erased from its very start.
		fmt.Fprint(os.Stderr, clearLine, " ", ansi.EraseScreenBelow, "\r")
		p.hasTable = false
	}
	write()
}

// liveSize returns the size of a terminal on which a table can be redrawn. A job in the background would
// draw over the user's prompt.
func liveSize(file *os.File) (width, height int, ok bool) {
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 || height == 0 || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return width, height, err != nil || foreground == syscall.Getpgrp()
}

func (p *planProgress) describeTime() string {
	text := format.Age(p.started)
	switch {
	case p.until.IsZero():
		return text
	case time.Now().Before(p.until):
		return text + ", until " + p.until.Format("15:04")
	}
	return text + ", past " + p.until.Format("15:04")
}

func (p *planProgress) printChanges(tasks []types.Task) {
	var changes strings.Builder
	for _, task := range tasks {
		line := describeProgress(task)
		if line != p.lastLines[task.ID] {
			p.lastLines[task.ID] = line
			changes.WriteString(types.StripControls(line) + "\n")
		}
	}
	if changes.Len() > 0 {
		fmt.Fprint(os.Stderr, changes.String())
	}
}

// describeProgress returns a task's line. It leaves out the waits that every long plan is full of.
func describeProgress(task types.Task) string {
	line := task.ID + " " + format.TaskStatus(task)
	if task.Agent != "" && !task.Status.HasEnded() {
		line += " (" + task.Agent + ")"
	}
	switch {
	case task.Status == types.TaskProposed:
		return line + ": " + withOutcome(task, "")
	case task.HasSucceeded() && len(task.Risks) > 0:
		return line + ": " + withOutcome(task, format.OneLine(task.Detail, 200))
	case task.WaitsFor.NeedsPerson() && !task.IsSettled() && !task.WaitsForRun():
		return line + ", needs a person: " + describeWaitOnOneLine(task.WaitsFor, 600)
	case task.Detail != "" && (task.IsSettled() || task.Status == types.TaskPassed):
		return line + ": " + format.OneLine(task.Detail, 200)
	case task.WaitsFor != nil && !isOrdinaryWait(task.WaitsFor):
		return line + ": " + format.OneLine(task.WaitsFor.Text, 200)
	}
	return line
}

// withOutcome adds a task's pull request and its risks to a detail.
func withOutcome(task types.Task, detail string) string {
	if !strings.Contains(detail, task.PR) {
		detail += " " + task.PR
	}
	if len(task.Risks) > 0 {
		detail += " (risks: " + task.ListRisks() + ")"
	}
	return strings.TrimSpace(detail)
}

// isOrdinaryWait reports whether a task only waits for its place in the plan's order.
func isOrdinaryWait(w *types.WaitsFor) bool {
	return w.Cause == types.WaitDependency || w.Cause == types.WaitAgent
}

func describeWaitOnOneLine(w *types.WaitsFor, width int) string {
	return strings.ReplaceAll(describeWait(w, width), "\n", " ")
}
