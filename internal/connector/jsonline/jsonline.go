// Package jsonline reads the output of a program that prints a JSON object on each
// line, and shares that output with whatever else writes there.
package jsonline

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Split returns the whole objects in a line, and all the rest of it. An object may
// follow text that lacked its newline, such as "progress...". It takes linear time.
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

// objectLength returns how much of the text reads as an object, or as the start of one.
func objectLength(text []byte) (length int, isComplete bool) {
	if !bytes.HasPrefix(bytes.TrimLeft(text[1:], " \t"), []byte(`"`)) {
		return 1, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	var syntaxErr *json.SyntaxError
	switch err := decoder.Decode(new(struct{})); {
	case err == nil:
		return int(decoder.InputOffset()), true
	case errors.As(err, &syntaxErr):
		return max(1, int(syntaxErr.Offset)-1), false // the byte at fault may begin an object
	}
	return len(text), false
}
