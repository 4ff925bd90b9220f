package claude

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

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
	subagents := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	_ = filepath.WalkDir(subagents, func(path string, _ fs.DirEntry, _ error) error {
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

// meter adds up the tokens in transcripts.
type meter struct {
	// responses is keyed by message id, because each block of a message has a line that repeats its
	// usage.
	responses map[string]types.Response
	context   int64
	model     string
	// isWidened means that the model was chosen with [1m], which shows only in the records of its
	// requests.
	isWidened bool
}

func (m *meter) read(path string) {
	for line := range kit.Lines(path) {
		if bytes.Contains(line, []byte(`"querySource":"repl_main_thread`)) {
			m.isWidened = bytes.Contains(line, []byte(`"context-1m-`))
		}
		// Most of a transcript's bytes are in lines that need no parsing.
		if bytes.Contains(line, []byte(`"usage"`)) || bytes.Contains(line, []byte(`"compact_boundary"`)) {
			m.add(kit.ParseJSON(line))
		}
	}
}

func (m *meter) add(r gjson.Result) {
	if r.Get("subtype").Str == "compact_boundary" {
		m.context = r.Get("compactMetadata.postTokens").Int()
		return
	}
	usage := r.Get("message.usage")
	tokens := types.Tokens{
		Input:      usage.Get("input_tokens").Int(),
		Output:     usage.Get("output_tokens").Int(),
		CacheRead:  usage.Get("cache_read_input_tokens").Int(),
		CacheWrite: usage.Get("cache_creation_input_tokens").Int(),
	}
	// An error is recorded as a message with no tokens.
	if r.Get("type").Str != "assistant" || tokens.Total() <= 0 {
		return
	}
	// gjson's strings point into the line, which should not stay in memory.
	id := strings.Clone(r.Get("message.id").Str)
	model := strings.Clone(r.Get("message.model").Str)
	if tokens.Total() > m.responses[id].Tokens.Total() {
		m.responses[id] = types.Response{Time: r.Get("timestamp").Time(), Model: model, Tokens: tokens}
	}
	if !r.Get("isSidechain").Bool() {
		m.context = tokens.Total()
		m.model = model
	}
}

// Claude Code does not record the size of the context window, so these follow its own list of
// models.
var (
	narrowModel = kit.Pattern(`claude-(?:3-|[a-z]+-4(?:-[0-6])?(?:$|-\d{8}|[@\[]|-v))`)
	wideModel   = kit.Pattern(`claude-[a-z]+-(?:4-[78]|5)\b`)
)

// window returns the size of the context window, or 0 for a model that the tested version does
// not know.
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
