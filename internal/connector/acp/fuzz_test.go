package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
)

// An update only ever adds to the answer, whatever its shape.
func FuzzUpdates(f *testing.F) {
	f.Add(`{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"a\n"}}}
{"update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"ls","kind":"execute","rawInput":{"command":["ls"]},"locations":[{"path":"a"}]}}
{"update":{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"failed"}}
{"update":{"sessionUpdate":"plan","entries":[{"content":"a","status":1}]}}`)
	f.Fuzz(func(t *testing.T, output string) {
		turn := &turn{ctx: t.Context(), stop: func(error) {}, client: nopClient{}, calls: map[string]toolCall{}}
		reader := bufio.NewReaderSize(iotest.HalfReader(strings.NewReader(output)), 16)
		for want := range bytes.Lines([]byte(output)) {
			line, _ := readLine(reader, maxLineBytes)
			equal(t, string(line), string(want))
			before := turn.answer().Text
			turn.handleUpdate(line)
			equal(t, strings.HasPrefix(turn.answer().Text, before), true)
		}
		text, _ := json.Marshal(output)
		turn.handleUpdate([]byte(`{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":` + string(text) + `}}}`))
		equal(t, strings.HasSuffix(turn.answer().Text, string([]rune(output))), true)
	})
}
