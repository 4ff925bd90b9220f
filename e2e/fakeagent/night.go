package main

import (
	"crypto/rand"
	"fmt"
	"os"

	"crux/e2e/fakeagent/coder"
)

// conversation lasts as long as the process, since a regex plugin cannot resume one.
var conversation = rand.Text()[:8]

func runCoder(prompt string) {
	select {
	case <-interrupts: // it came too late for the last turn
	default:
	}
	agent := coder.Agent{
		Dir: coder.Dir(*dir), Conversation: conversation, Folder: ".",
		Say: func(line string) { fmt.Println(line) }, AwaitInterrupt: spin,
	}
	if err := agent.Turn(prompt); err != nil {
		fmt.Println("Error:", err)
	}
}

func runGate() {
	if err := coder.Dir(*dir).Gate(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}
