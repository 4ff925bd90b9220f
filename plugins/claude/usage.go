package claude

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Usage adds up a session's transcript and those of its subagents.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return types.Usage{}, false
	}
	m := meter{responses: map[string]types.Response{}}
	m.read(path)
	usage := types.Usage{Models: map[string]types.Tokens{}, Context: m.context, Window: m.window(getenv)}
	// Most sessions have no such folder.
	_ = filepath.WalkDir(filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents"), func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) == ".jsonl" {
			m.read(path)
		}
		return nil
	})
	for _, r := range m.responses {
		usage.Models[r.Model] = usage.Models[r.Model].Plus(r.Tokens)
		usage.Responses = append(usage.Responses, r)
	}
	return usage, true
}

type meter struct {
	// responses is by message id: each block of a message has a line that repeats its usage.
	responses map[string]types.Response
	context   int64
	model     string
	// isWidened is for a model named with [1m], which only its requests show.
	isWidened bool
}

func (m *meter) read(path string) {
	for line := range transcriptLines(path) {
		if bytes.Contains(line, []byte(`"querySource":"repl_main_thread`)) {
			m.isWidened = bytes.Contains(line, []byte(`"context-1m-`))
		}
		// Most of a transcript's bytes are in lines that need no parsing.
		if !bytes.Contains(line, []byte(`"usage"`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		var r struct {
			Type, Subtype   string
			Timestamp       time.Time
			IsSidechain     bool
			CompactMetadata struct{ PostTokens int64 }
			Message         struct {
				ID, Model string
				Usage     struct {
					Input      int64 `json:"input_tokens"`
					Output     int64 `json:"output_tokens"`
					CacheRead  int64 `json:"cache_read_input_tokens"`
					CacheWrite int64 `json:"cache_creation_input_tokens"`
				}
			}
		}
		if json.Unmarshal(line, &r) != nil {
			continue
		}
		switch tokens := types.Tokens(r.Message.Usage); {
		case r.Subtype == "compact_boundary":
			m.context = r.CompactMetadata.PostTokens
		case r.Type == "assistant" && tokens.Total() > 0: // an error is filed as a message of no tokens
			if tokens.Total() > m.responses[r.Message.ID].Tokens.Total() {
				m.responses[r.Message.ID] = types.Response{Time: r.Timestamp, Model: r.Message.Model, Tokens: tokens}
			}
			if !r.IsSidechain {
				m.context = tokens.Total()
				m.model = r.Message.Model
			}
		}
	}
}

// Claude Code records no window, so these follow its own list of models.
var (
	narrowModel = kit.Pattern(`claude-(?:3-|[a-z]+-4(?:-[0-6])?(?:$|-\d{8}|[@\[]|-v))`)
	wideModel   = kit.Pattern(`claude-[a-z]+-(?:4-[78]|5)\b`)
)

// window is 0 for a model that the tested version does not know.
func (m *meter) window(getenv func(string) string) int64 {
	const narrow, wide = 200_000, 1_000_000
	isNarrow := narrowModel().MatchString(m.model)
	isWide := wideModel().MatchString(m.model)
	switch {
	case !isNarrow && !isWide, getenv("CLAUDE_CODE_MAX_CONTEXT_TOKENS") != "":
		return 0
	case m.context > narrow, m.isWidened, isWide && getenv("CLAUDE_CODE_DISABLE_1M_CONTEXT") == "":
		return wide
	}
	return narrow
}
