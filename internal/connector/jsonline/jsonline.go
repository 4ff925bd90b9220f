// Package jsonline extracts JSON objects from the output of a program that prints one on each line, where other
// programs may write to the same output.
package jsonline

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Split returns the complete JSON objects in a line, and the remaining text. An object may follow text that had
// no newline, such as "progress...". Split takes linear time.
func Split(line []byte) (objects [][]byte, noise []byte) {
	if bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
		return [][]byte{line}, nil
	}
	for {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			return objects, append(noise, line...)
		}
		noise = append(noise, line[:start]...)
		line = line[start:]
		length, isComplete := objectLength(line)
		if isComplete {
			objects = append(objects, line[:length])
		} else {
			noise = append(noise, line[:length]...)
		}
		line = line[length:]
	}
}

// objectLength returns how many bytes at the start of text form a JSON object, or the beginning of one.
func objectLength(text []byte) (length int, isComplete bool) {
	if !bytes.HasPrefix(bytes.TrimLeft(text[1:], " \t"), []byte(`"`)) {
		return 1, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	var syntaxErr *json.SyntaxError
	err := decoder.Decode(new(struct{}))
	switch {
	case err == nil:
		return int(decoder.InputOffset()), true
	case errors.As(err, &syntaxErr):
		return max(1, int(syntaxErr.Offset)-1), false // the invalid byte may start another object
	}
	return len(text), false
}
