package connector

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/internal/proc"
	"crux/internal/traffic/proxy"
	"crux/pkg/types"
)

// stopTimeout is how long a worker may take to answer after it is told to stop. It is longer than the time that
// the worker itself gives its script.
const stopTimeout = 8 * time.Second

// worker is the parent's side of a process that runs one script.
type worker struct {
	path     string
	process  *os.Process
	requests sender[request]
	// results is closed when the worker can send no more.
	results chan result
	// isMuted makes readEvents drop updates, so that a slow client cannot delay a stopped call.
	isMuted atomic.Bool
	// ended is closed once the worker and all its processes have exited. exitReason is set by then.
	ended      chan struct{}
	exitReason string
}

// newWorkerMark returns a process mark that extends the parent's, so that ending the parent's proc.Family also
// ends the worker.
func newWorkerMark() string { return os.Getenv(proc.MarkVariable) + "/vm-" + rand.Text() + "/" }

func isWorkerMark(mark string) bool { return strings.HasPrefix(path.Base(mark), "vm-") }

// startWorker returns a worker that has loaded the script.
func startWorker(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client) (*worker, error) {
	w := &worker{path: script.Path, results: make(chan result, 1), ended: make(chan struct{})}
	if w.path == "" {
		w.path = script.ShortName + ".lua"
	}
	if settings.Dir != "" {
		if info, err := os.Stat(settings.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot run %s in %s: that is not a folder", w.path, settings.Dir)
		}
	}
	if err := w.spawn(settings.Dir, client); err != nil {
		return nil, fmt.Errorf("start a process for %s: %w", w.path, err)
	}
	if _, err := w.call(ctx, request{Op: opLoad, Path: w.path, Text: script.Source, Settings: settings}); err != nil {
		w.kill()
		return nil, err
	}
	return w, nil
}

func (w *worker) spawn(dir string, client session.Client) error {
	self, err := proc.Executable()
	if err != nil {
		return err
	}
	childRequests, requests, err1 := os.Pipe()
	events, childEvents, err2 := os.Pipe()
	stderr, childStderr, err3 := os.Pipe()
	defer closeAll(childRequests, childEvents, childStderr)
	cmd := exec.Command(self, WorkerCommand)
	mark := newWorkerMark()
	cmd.Dir = dir
	cmd.Stderr = childStderr
	cmd.ExtraFiles = []*os.File{childRequests, childEvents}
	cmd.Env = append(proxy.ExemptLoopback(cmd.Environ()), proc.MarkVariable+"="+mark, proc.KeeperVariable+"=1")
	// In its own session the worker has no terminal, so it cannot read from one or receive Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = errors.Join(err1, err2, err3)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(requests, events, stderr)
		return err
	}
	w.process = cmd.Process
	w.requests.encoder = gob.NewEncoder(requests)
	crash := make(chan string, 1)
	go func() { crash <- readCrashReport(stderr) }()
	go w.readEvents(events, client)
	go func() {
		_ = cmd.Wait()                                                     // ProcessState has the result
		_ = proc.Terminate(proc.Family{Root: cmd.Process.Pid, Mark: mark}) // nothing more can be done
		_ = stderr.SetReadDeadline(time.Now().Add(time.Second))            // an escaped process may keep the pipe open
		w.exitReason = cmd.ProcessState.String() + <-crash
		closeAll(requests, stderr)
		close(w.ended)
	}()
	return nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to flush
	}
}

// readCrashReport reads stderr to its end, and returns the Go runtime's panic or fatal error message, if any.
func readCrashReport(stderr io.Reader) (report string) {
	lines := bufio.NewScanner(stderr)
	for report == "" && lines.Scan() {
		line := lines.Text()
		if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			report = ", " + line
		}
	}
	_, _ = io.Copy(io.Discard, stderr)
	return report
}

// readEvents handles the worker's events in order, so the client sees all updates of an operation before the
// caller gets its result.
func (w *worker) readEvents(events *os.File, client session.Client) {
	defer close(w.results)
	defer events.Close()
	questions := map[int]context.CancelFunc{}
	withdrawAll := func() {
		for _, withdraw := range questions {
			withdraw()
		}
		clear(questions)
	}
	defer withdrawAll()
	decoder := gob.NewDecoder(events)
	for {
		var e event
		if decoder.Decode(&e) != nil {
			return
		}
		switch {
		case e.Result != nil:
			withdrawAll()
			w.results <- *e.Result
		case e.Update != nil && client != nil && !w.isMuted.Load():
			if e.Update.Kind == session.Tool || e.Update.Kind == session.Warning { // these quote commands
				e.Update.Text = types.EscapeHidden(e.Update.Text)
			}
			client.Show(*e.Update)
		case e.Question != nil && e.Question.Withdrawn:
			if withdraw := questions[e.Question.ID]; withdraw != nil {
				withdraw()
			}
		case e.Question != nil:
			ctx, withdraw := context.WithCancel(context.Background())
			questions[e.Question.ID] = withdraw
			e.Question.Request.Summary = types.EscapeHidden(e.Question.Request.Summary)
			go func() {
				isAllowed := client != nil && client.Permit(ctx, e.Question.Request)
				w.requests.send(request{Op: opAnswer, ID: e.Question.ID, Allowed: isAllowed})
			}()
		}
	}
}

// call runs one operation. If ctx ends, it stops the script, and kills the worker if the script does not stop.
func (w *worker) call(ctx context.Context, r request) (result, error) {
	if ctx.Err() != nil {
		return result{}, newStoppedError(ctx, w.path+": "+stopReason(ctx))
	}
	w.isMuted.Store(false)
	sent := make(chan struct{})
	go func() { // the write blocks if the worker is frozen
		w.requests.send(r)
		close(sent)
	}()
	var out result
	answered := false
	select {
	case out, answered = <-w.results:
	case <-ctx.Done():
		out, answered = w.stopOperation(sent, stopReason(ctx))
	}
	if !answered || out.Broken {
		w.kill()
		out.Gone = true
	}
	switch {
	case !answered && ctx.Err() != nil:
		return out, newStoppedError(ctx, w.path+": "+stopReason(ctx))
	case !answered:
		return out, session.NoRetryError(fmt.Sprintf("%s: the process that ran the script has ended (%s)", w.path, w.exitReason))
	case out.Error == "":
		return out, nil
	case ctx.Err() != nil:
		return out, newStoppedError(ctx, out.Error)
	case out.Fault:
		return out, session.NoRetryError(out.Error)
	}
	return out, errors.New(out.Error)
}

// stopOperation stops the operation in progress, and waits up to stopTimeout for its result. sent is closed
// once the operation's request has been written.
func (w *worker) stopOperation(sent <-chan struct{}, reason string) (out result, answered bool) {
	defer time.AfterFunc(stopTimeout, func() { _ = w.process.Kill() }).Stop()
	defer time.AfterFunc(time.Second, func() { w.isMuted.Store(true) }).Stop()
	giveUp := time.After(stopTimeout) // the client's Show may never return
	<-sent
	w.requests.send(request{Op: opStop, Text: reason})
	select {
	case out, answered = <-w.results:
	case <-giveUp:
	}
	return out, answered
}

// kill kills the worker, and returns once it and all its processes have exited.
func (w *worker) kill() {
	w.isMuted.Store(true)
	_ = w.process.Kill() // it may have ended already
	<-w.ended
}
