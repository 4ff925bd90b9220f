package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const (
	// tailSize is enough for several messages of the greatest length.
	tailSize = 4 << 20
	// Claude Code writes its transcript every 100ms, and does not wait for that to run a hook.
	transcriptTimeout      = time.Second
	transcriptPollInterval = 20 * time.Millisecond
)

// completeReply completes the reply that a Stop hook reports. When a message reaches the limit
// on output tokens, Claude Code has the model continue in a new message, and the hook holds only
// the last one.
func completeReply(last plugins.Outcome, transcript, promptID string) plugins.Outcome {
	if promptID == "" || !hasRecentTokenLimit(transcript) {
		return last
	}
	deadline := time.Now().Add(transcriptTimeout)
	for {
		t := readTurn(transcript, promptID)
		switch {
		case !t.isSplit:
			return last
		case t.outcome.Ending == types.EndAnswered && strings.HasSuffix(t.outcome.Reply, strings.TrimSpace(last.Reply)):
			return t.outcome
		case time.Now().After(deadline):
			last.Cut = "its start could not be read from the agent's transcript"
			return last
		}
		time.Sleep(transcriptPollInterval)
	}
}

// hasRecentTokenLimit reports whether a message near the transcript's end reached the limit on
// output tokens. It saves most turns from parsing a long transcript.
func hasRecentTokenLimit(transcript string) bool {
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	tail := make([]byte, min(info.Size(), tailSize))
	n, _ := file.ReadAt(tail, info.Size()-int64(len(tail))) // what was read is all there is
	return bytes.Contains(tail[:n], []byte(`"stop_reason":"max_tokens"`))
}

// readTurn reads the turn of a prompt, as far as the transcript has it.
func readTurn(transcript, promptID string) (t turn) {
	mark := []byte(`"promptId":"` + promptID + `"`)
	for line := range kit.Lines(transcript) {
		var r record
		switch {
		case t.isOver:
			return t
		case !t.hasBegun:
			t.hasBegun = bytes.Contains(line, mark)
		case json.Unmarshal(line, &r) == nil && !r.IsSidechain:
			t.apply(r)
		}
	}
	return t
}
