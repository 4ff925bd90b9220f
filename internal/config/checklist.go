package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// LoadChecklist returns the text of a checklist's file. The error is a Problems.
func LoadChecklist(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", Problems{{File: path, Message: fmt.Sprintf("%v; give the path of a checklist", err)}}
	}
	isUnreadable := func(line string) bool { return !utf8.ValidString(line) || strings.ContainsRune(line, 0) }
	if at := slices.IndexFunc(strings.Split(string(data), "\n"), isUnreadable); at >= 0 {
		return "", Problems{{File: path, Line: at + 1, Message: "this line is not in UTF-8; save the file in that encoding"}}
	}
	return string(data), nil
}

// ItemID returns the id for a checklist's item with these words: the one that a plan would give it or, if that
// is taken, the same with a number.
func ItemID(words string, isTaken map[string]bool) string {
	id := defaultTaskID(words)
	for n := 2; isTaken[id]; n++ {
		id = fmt.Sprintf("%s-%d", defaultTaskID(words), n)
	}
	return id
}
