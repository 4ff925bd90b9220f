package coder

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// AccountVariable names the environment variable that holds an agent's account.
const AccountVariable = "CODER_ACCOUNT"

// linesBeforeAFault leaves one file of a module whole, one half written and one missing.
const linesBeforeAFault = linesPerFile + 1

var errTooLong = errors.New("prompt is too long: 210000 tokens > 200000 maximum")

// Agent is the coder in one conversation of a program.
type Agent struct {
	Dir                  Dir
	Conversation, Folder string
	// HasTools makes it report each task as done, as crux expects of an agent that has its tools.
	HasTools bool
	// Say shows a line of the reply.
	Say func(line string)
	// AwaitInterrupt looks busy until the turn is interrupted.
	AwaitInterrupt func()
}

// turn is an agent at work on a task.
type turn struct {
	Agent
	id      string
	script  Script
	journal []Entry
}

// Turn answers a prompt. An error is that of the model's API.
func (a Agent) Turn(prompt string) error {
	t := &turn{Agent: a, script: a.Dir.readScript(), journal: a.Dir.Journal()}
	if strings.Contains(prompt, "this is news of your task") {
		t.record(Informed, prompt)
		t.Say("Noted.")
		return nil
	}
	t.id = t.findTask(prompt)
	if t.id == "" {
		t.record(Wronged, "a conversation that knows no task was told: "+prompt)
		t.Say("Which task do you mean?")
		return nil
	}
	t.record(Prompted, prompt)
	if err := t.refusal(); err != nil {
		return err
	}
	return t.work()
}

// findTask returns the task whose text the conversation was given last, or "".
func (t *turn) findTask(prompt string) string {
	if texts := textPattern.FindAllStringSubmatch(prompt, -1); texts != nil {
		return texts[len(texts)-1][1]
	}
	for _, entry := range slices.Backward(t.journal) {
		if entry.Kind == Prompted && entry.Conversation == t.Conversation {
			return entry.Task
		}
	}
	return ""
}

// refusal returns an error if the account is still limited, or the conversation has become too long.
func (t *turn) refusal() error {
	for _, entry := range t.journal {
		switch {
		case entry.Account == os.Getenv(AccountVariable) && time.Now().Before(entry.Until):
			t.record(Refused, string(Limit))
			return limitError(time.Until(entry.Until))
		case entry.Conversation == t.Conversation && entry.Kind == Struck && entry.Text == string(TooLong):
			t.record(Refused, string(TooLong))
			return errTooLong
		}
	}
	return nil
}

func limitError(left time.Duration) error {
	return fmt.Errorf("rate limit reached, try again in %s", (left + time.Second).Truncate(time.Second))
}

// work does what is missing of the task, unless a fault is due.
func (t *turn) work() error {
	task := t.script.Tasks[t.id]
	for _, module := range task.Needs {
		if readLines(t.path(Files(module)[0])) == nil {
			t.record(Wronged, "its folder lacks the module "+module)
		}
	}
	if fault := t.nextFault(); fault != "" {
		t.writeModule(linesBeforeAFault)
		return t.suffer(fault)
	}
	if task.LeavesServer {
		t.Dir.leaveServer(t.id)
	}
	for _, part := range task.Parts {
		t.runCrux("task", "add", Text(part), "--id", part)
	}
	if task.Parts == nil {
		t.writeModule(filesPerModule * linesPerFile)
	}
	if task.List != "" {
		t.addToList(task.List)
	}
	if t.HasTools {
		t.runCrux("task", "report", "done")
	}
	t.record(Finished, "")
	t.Say("That is all of " + t.id + ".")
	return nil
}

// nextFault returns the first of the task's faults that has not struck yet, or "".
func (t *turn) nextFault() Fault {
	faults := t.script.Tasks[t.id].Faults
	for _, entry := range t.journal {
		if entry.Kind == Struck && entry.Task == t.id {
			faults = faults[1:]
		}
	}
	if len(faults) == 0 {
		return ""
	}
	return faults[0]
}

func (t *turn) suffer(fault Fault) error {
	entry := t.entry(Struck, string(fault))
	limit := t.script.Tasks[t.id].Limit
	if fault == Limit {
		entry.Until = time.Now().Add(limit)
	}
	t.Dir.record(entry)
	switch fault {
	case Hang:
		t.AwaitInterrupt()
	case DeafHang:
		for {
			t.AwaitInterrupt()
		}
	case Crash:
		fmt.Fprintln(os.Stderr, "Segmentation fault")
		os.Exit(139)
	case Limit:
		return limitError(time.Until(entry.Until))
	case TooLong:
		return errTooLong
	}
	return nil
}

// writeModule writes those of the module's first lines that the folder lacks. Each line names the
// conversation and the turn that wrote it, so one that was lost cannot be written again.
func (t *turn) writeModule(lines int) {
	for n := range lines {
		file := Files(t.id)[n/linesPerFile]
		if len(readLines(t.path(file))) > n%linesPerFile {
			continue
		}
		time.Sleep(t.script.Pace)
		line := fmt.Sprintf("line %d of %s, by %s at entry %d", n+1, t.id, t.Conversation, len(t.journal))
		appendLine(t.path(file), line)
		t.record(Wrote, line)
		t.Say("Edited " + file + ".")
	}
}

// addToList adds the task's id to a list. Of a conflict, it keeps both sides.
func (t *turn) addToList(list string) {
	path := t.path(ListPath(list))
	lines := readLines(path)
	if kept := withoutMarkers(lines); len(kept) < len(lines) {
		check(os.WriteFile(path, []byte(strings.Join(kept, "\n")+"\n"), 0o600))
		t.record(Resolved, ListPath(list))
	}
	if !slices.Contains(lines, t.id) {
		appendLine(path, t.id)
	}
}

// runCrux tries a command again while it fails, as it does while the supervisor is down.
func (t *turn) runCrux(args ...string) {
	var out []byte
	for try := range 20 {
		command := exec.Command(t.script.Crux, args...)
		command.Dir = t.Folder
		var err error
		out, err = command.CombinedOutput()
		t.Say(fmt.Sprintf("Ran crux %s %s.", args[0], args[1]))
		if err == nil {
			return
		}
		time.Sleep(time.Duration(try+1) * 50 * time.Millisecond)
	}
	t.record(Wronged, fmt.Sprintf("crux %q: %s", args, out))
}

func (t *turn) path(name string) string { return filepath.Join(t.Folder, name) }

func (t *turn) record(kind Kind, text string) { t.Dir.record(t.entry(kind, text)) }

func (t *turn) entry(kind Kind, text string) Entry {
	return Entry{
		Kind: kind, Task: t.id, Text: text,
		Agent: os.Getenv("CRUX_AGENT"), Account: os.Getenv(AccountVariable), Conversation: t.Conversation,
	}
}
