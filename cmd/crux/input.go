package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"crux/pkg/types"
)

// readText returns an argument, or standard input if the argument is "-".
func readText(text string) (string, error) {
	if text == "-" {
		// Read one byte over the limit, so that a later check refuses an input that is too long.
		data, err := io.ReadAll(io.LimitReader(os.Stdin, types.MaxMessageSize+1))
		if err != nil {
			return "", fmt.Errorf("read standard input: %w", err)
		}
		text = string(data)
	}
	if len(text) <= types.MaxMessageSize && !utf8.ValidString(text) {
		return "", types.Invalidf("the message is not UTF-8 text; convert it, or send the path of the file")
	}
	return text, nil
}

// readPrompt is readText for a prompt that is sent outside any team. It checks the text like a message.
func readPrompt(to, argument string) (string, error) {
	text, err := readText(argument)
	if err != nil {
		return "", err
	}
	request := types.SendRequest{To: to, Text: text}
	return text, request.Check()
}

// canPrompt reports whether a person is there to answer a question.
func (a *app) canPrompt() bool {
	return !a.noInput && !a.json && isTerminal(os.Stdin) && isTerminal(os.Stdout)
}

// confirm asks a question, and reports whether the answer is yes.
func confirm(question string) bool {
	fmt.Printf("\n%s [y/N] ", question)
	answers := bufio.NewScanner(os.Stdin)
	if !answers.Scan() {
		fmt.Println()
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answers.Text())))
}
