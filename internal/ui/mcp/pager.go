package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// The limits of a page. Agents truncate longer results: Gemini CLI at 40,000 characters, Codex at about 48 KB, and
// OpenCode at 50 KB or 2,000 lines.
const (
	maxPageBytes = 30_000 // measured as a JSON string, since an agent may pass it on as one
	maxPageLines = 1_500
)

// maxCachedResults is how many long results can be partly read at a time.
const maxCachedResults = 16

// pageInput is embedded in the input of each tool whose result can have several pages.
type pageInput struct {
	Offset int `json:"offset,omitempty" jsonschema:"Where to go on in a long result, as its last page said."`
}

// toolCall is a tool's name and arguments, without the offset.
type toolCall struct {
	tool      string
	arguments map[string]any
}

// withOffset returns the call as a model should make it to read from an offset.
func (c toolCall) withOffset(offset int) string {
	arguments := map[string]any{"offset": offset}
	maps.Copy(arguments, c.arguments)
	encoded, _ := json.Marshal(arguments) // cannot fail for strings and numbers
	return c.tool + " " + string(encoded)
}

// pager returns long results a page at a time. It caches each result at its first page, so that the pages fit
// together even if a thread or a task changes meanwhile.
type pager struct {
	mu    sync.Mutex
	cache []cachedResult // the newest last
}

type cachedResult struct{ call, text string }

// page returns a result from an offset on. next is the call that gives further pages.
func (p *pager) page(next toolCall, offset int, produce func() (string, error)) (string, error) {
	if offset < 0 {
		return "", fmt.Errorf("the offset %d is negative; leave it out to read from the start", offset)
	}
	key := next.withOffset(0)
	text, isCached := p.find(key)
	if offset == 0 || !isCached {
		var err error
		if text, err = produce(); err != nil {
			return "", err
		}
	}
	if offset > 0 && offset >= len(text) {
		return "", fmt.Errorf("the result ends before the offset %d; leave it out to read from the start", offset)
	}
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	end := offset + pageLength(text[offset:])
	if end == len(text) {
		return text[offset:], nil
	}
	p.store(key, text)
	footer := fmt.Sprintf("\n[%d more bytes; go on with offset %d: call %s]", len(text)-end, end, next.withOffset(end))
	return text[offset:end] + footer, nil
}

func (p *pager) find(call string) (text string, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, result := range p.cache {
		if result.call == call {
			return result.text, true
		}
	}
	return "", false
}

func (p *pager) store(call, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache = slices.DeleteFunc(p.cache, func(result cachedResult) bool { return result.call == call })
	p.cache = append(p.cache, cachedResult{call, text})
	if len(p.cache) > maxCachedResults {
		p.cache = slices.Delete(p.cache, 0, 1)
	}
}

// pageLength returns the length in bytes of a text's first page. The page ends at the end of a line, unless that
// would leave it half empty.
func pageLength(text string) int {
	var size, lines int
	for at, r := range text {
		size += escapedSize(r)
		if size > maxPageBytes || lines == maxPageLines {
			if afterLine := strings.LastIndexByte(text[:at], '\n') + 1; afterLine > at/2 {
				return afterLine
			}
			return at
		}
		if r == '\n' {
			lines++
		}
	}
	return len(text)
}

// escapedSize is how many bytes a character takes in a JSON string.
func escapedSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return len(`\n`)
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}
