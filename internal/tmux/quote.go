package tmux

import (
	"fmt"
	"strings"
)

// command quotes each word so that tmux's parser passes it on unchanged.
func command(words ...string) string {
	var line strings.Builder
	for i, word := range words {
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteByte('"')
		for _, b := range []byte(word) {
			if b < ' ' || b > '}' || b == '"' || b == '\\' || b == '$' {
				fmt.Fprintf(&line, `\%03o`, b)
			} else {
				line.WriteByte(b)
			}
		}
		line.WriteByte('"')
	}
	return line.String()
}

func commandList(commands ...string) string { return strings.Join(commands, " ; ") }

// commandArgs is like commandList, for tmux's command line. There, a word that ends in ";" would
// end its command unless it is escaped.
func commandArgs(commands ...[]string) []string {
	var words []string
	for i, one := range commands {
		if i > 0 {
			words = append(words, ";")
		}
		for _, word := range one {
			if stem, ok := strings.CutSuffix(word, ";"); ok {
				word = stem + `\;`
			}
			words = append(words, word)
		}
	}
	return words
}

// escapeFormat keeps text from being read as a tmux format, in which #(…) runs a command.
func escapeFormat(text string) string {
	return strings.NewReplacer("#[", "# [", "#", "##").Replace(text)
}
