package kit

import (
	"bufio"
	"encoding/json"
	"iter"
	"os"

	"github.com/tidwall/gjson"
)

// Lines yields the lines of a transcript, however long they are. It yields none if the file
// cannot be read. The agent may still be writing the last line.
func Lines(path string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		reader := bufio.NewReaderSize(file, 64<<10)
		for {
			line, err := reader.ReadBytes('\n')
			if !yield(line) || err != nil {
				return
			}
		}
	}
}

// ParseJSON is gjson.ParseBytes for data that may be broken or half written. gjson would find
// fields in such data; the result of ParseJSON has none, and does not exist.
func ParseJSON(data []byte) gjson.Result {
	if !json.Valid(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}
