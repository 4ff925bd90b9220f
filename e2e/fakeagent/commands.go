package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// runCommand runs one turn. The package comment lists the commands.
func runCommand(prompt string, in *bufio.Reader) {
	command, rest, _ := strings.Cut(prompt, " ")
	switch command {
	case "say":
		fmt.Println(rest)
	case "nothing":
	case "lines":
		n, _ := strconv.Atoi(rest)
		out := bufio.NewWriter(os.Stdout)
		for i := range n {
			fmt.Fprintln(out, "line", i+1)
		}
		check(out.Flush())
	case "env":
		fmt.Println(os.Getenv(rest))
	case "tease":
		fmt.Print("before\n> \n")
		fallthrough
	case "hold":
		if awaitGate(rest) {
			fmt.Println("released", rest)
		}
	case "ask":
		fmt.Print("Proceed? [y/n] ")
		answer, _ := in.ReadString('\n')
		fmt.Printf("answer %q\n", strings.TrimSpace(answer))
	case "once":
		sayUntil("once", rest)
		openGate("once")
	case "until":
		gate, text, _ := strings.Cut(rest, " ")
		sayUntil(gate, text)
	case "modern":
		fmt.Print("\x1b[>4;1m\x1b]52;c;Y29waWVk\a")
	case "run":
		out, err := exec.Command("sh", "-c", rest).CombinedOutput()
		fmt.Printf("%s", out)
		if err != nil {
			fmt.Println(err)
		}
	case "flood":
		for len(interrupts) == 0 {
			fmt.Print(strings.Repeat("flood flood flood flood flood flood\n", 100))
		}
		<-interrupts
	case "spin":
		spin()
	case "clock":
		n, _ := strconv.Atoi(rest)
		for i := range n {
			fmt.Println("step", strings.Repeat("=", i))
			time.Sleep(5 * time.Millisecond)
		}
		fmt.Println(time.Now().UnixNano())
	case "exit":
		status, _ := strconv.Atoi(rest)
		fmt.Println("leaving with", status)
		os.Exit(status)
	default:
		fmt.Println("got", len(prompt), "bytes")
	}
}

func spin() {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for i := 0; ; i++ {
		fmt.Printf("\r\x1b[K\x1b[33m%c\x1b[m Working (%d s)", frames[i%len(frames)], i/10)
		select {
		case <-tick.C:
		case <-interrupts:
			fmt.Println()
			return
		}
	}
}

func sayUntil(gate, text string) {
	if isOpen(gate) {
		text = "through"
	}
	fmt.Println(text)
}
