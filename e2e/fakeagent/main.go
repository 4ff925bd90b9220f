// Command fakeagent is a scripted line program for tests. It shows the prompt "> ", and its flags
// turn on the quirks of real agents. It logs each prompt that it takes to NAME.log, so that
// a test can check exactly what crux delivered.
//
// A prompt is one of the commands below. Any other gets the reply "got N bytes". A GATE is a signal
// from the test, unrelated to a task's gates: it is open once the file GATE.gate exists in -dir.
//
//	say TEXT          reply with TEXT
//	nothing           reply with nothing
//	lines N           reply with N lines
//	env NAME          reply with an environment variable
//	hold GATE         print nothing until the gate opens
//	tease GATE        print a false prompt, then continue when the gate opens
//	ask               ask a question and wait for a line
//	until GATE TEXT   reply with TEXT while the gate is closed, and with "through" once it is open
//	once TEXT         reply with TEXT the first time in the team, and with "through" after that
//	modern            ask the terminal for extended keys, and copy "copied" to the clipboard
//	run COMMAND       reply with what a shell command prints, and its status if not 0
//	spin              redraw a spinner and a count of seconds ten times a second, until Ctrl-C
//	clock N           print N lines 5 ms apart, and then the time in Unix nanoseconds
//	flood             print until Ctrl-C
//	exit N            exit with a status
//
// With -night, package coder answers every prompt instead.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

var (
	dir      = flag.String("dir", ".", "the folder of the logs and the gates")
	plain    = flag.Bool("plain", false, "read lines as the kernel gives them, with no bracketed paste")
	fold     = flag.Bool("fold", false, "show a paste as a label")
	swallow  = flag.Int("swallow", 0, "ignore this many Enters after each paste")
	deaf     = flag.String("deaf", "", "ignore Enter until this gate opens")
	slow     = flag.String("slow", "", "show no prompt until this gate opens")
	fragile  = flag.String("fragile", "", "die at a paste until this gate opens")
	stubborn = flag.Bool("stubborn", false, "ignore signals, and start children that do too")
	child    = flag.Bool("child", false, "run as a child of -stubborn")
	night    = flag.Bool("night", false, "work on tasks, by the night's script in -dir")
	isGate   = flag.Bool("gate", false, "run the gate of the night in -dir, and exit")

	name       = os.Getenv("CRUX_AGENT")
	interrupts = make(chan os.Signal, 1)
)

func main() {
	flag.Parse()
	if *isGate {
		runGate()
		return
	}
	signal.Notify(interrupts, os.Interrupt)
	if *stubborn || *child {
		ignoreSignals()
	}
	if *slow != "" {
		fmt.Println("loading")
		awaitGate(*slow)
	}
	in := bufio.NewReader(os.Stdin)
	for {
		prompt, err := readPrompt(in)
		if err != nil {
			return
		}
		switch {
		case prompt == "":
		case *night:
			runCoder(prompt)
		default:
			appendLog(name, prompt)
			runCommand(prompt, in)
		}
	}
}

// ignoreSignals makes the process hard to stop, and gives it children that are hard to find.
func ignoreSignals() {
	signal.Ignore(syscall.SIGHUP, syscall.SIGTERM)
	appendLog("pids", fmt.Sprint(os.Getpid()))
	if *child {
		time.Sleep(time.Hour)
	}
	// One child leaves the session, one drops the environment, and one is orphaned.
	for kind := range 3 {
		cmd := exec.Command(os.Args[0], "-child", "-dir", *dir)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: kind != 1}
		switch kind {
		case 1:
			cmd.Env = []string{}
		case 2:
			cmd.Path = "/bin/sh"
			cmd.Args = append([]string{"sh", "-c", `"$@" &`, "sh"}, cmd.Args...)
		}
		check(cmd.Start())
	}
}

func readPrompt(in *bufio.Reader) (string, error) {
	if *plain {
		fmt.Print("> ")
		line, err := in.ReadString('\n')
		return strings.TrimSuffix(line, "\n"), err
	}
	cooked, err := term.MakeRaw(0)
	check(err)
	defer func() { check(term.Restore(0, cooked)) }()
	fmt.Print("\x1b[?2004h> ")
	var text string
	ignore := 0 // how many more Enters to ignore
	for {
		r, _, err := in.ReadRune()
		switch {
		case err != nil:
			return "", err
		case r == '\x1b':
			pasted := readPaste(in)
			text += pasted
			ignore = *swallow
			if *fold {
				pasted = fmt.Sprintf("[pasted %d bytes]", len(pasted))
			}
			fmt.Print(strings.ReplaceAll(pasted, "\n", "\r\n  "))
		case r == '\x15' || r == '\x03':
			text = ""
			fmt.Print("\r\x1b[K> ")
		case r == '\r' && (ignore > 0 || *deaf != "" && !isOpen(*deaf)):
			ignore--
			appendLog(name+".ignored", text)
		case r == '\r':
			fmt.Print("\r\n")
			return text, nil
		default:
			text += string(r)
			fmt.Print(string(r))
		}
	}
}

// readPaste reads the rest of a bracketed paste, whose escape byte has been read.
// Any other escape sequence is returned in a visible form.
func readPaste(in *bufio.Reader) string {
	var sequence string
	for !strings.HasSuffix(sequence, "~") && !strings.HasSuffix(sequence, "u") {
		b, err := in.ReadByte()
		check(err)
		sequence += string(b)
	}
	if sequence != "[200~" {
		return "<esc" + sequence + ">"
	}
	if *fragile != "" && !isOpen(*fragile) {
		openGate(*fragile)
		os.Exit(1)
	}
	var text strings.Builder
	for !strings.HasSuffix(text.String(), "\x1b[201~") {
		part, err := in.ReadString('~')
		check(err)
		text.WriteString(part)
	}
	return strings.TrimSuffix(text.String(), "\x1b[201~")
}

func appendLog(log, entry string) {
	file, err := os.OpenFile(filepath.Join(*dir, log+".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	check(json.NewEncoder(file).Encode(entry))
	check(file.Close())
}

func isOpen(gate string) bool {
	_, err := os.Stat(filepath.Join(*dir, gate+".gate"))
	return err == nil
}

func openGate(gate string) { check(os.WriteFile(filepath.Join(*dir, gate+".gate"), nil, 0o600)) }

// awaitGate waits until a gate opens. It returns false if Ctrl-C comes first.
func awaitGate(gate string) bool {
	for !isOpen(gate) {
		select {
		case <-interrupts:
			fmt.Println()
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}

func check(err error) {
	if err != nil {
		fmt.Println("fakeagent:", err)
		os.Exit(70)
	}
}
