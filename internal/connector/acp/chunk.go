package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// contentBlock is a piece of a message: text, or a reference to a resource.
type contentBlock struct {
	Type, URI string
	Text      json.RawMessage
	Resource  struct{ Text, URI string }
}

// trailingSurrogate matches a JSON string that ends in the first half of a UTF-16 surrogate pair.
var trailingSurrogate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}"$`) })

// chunkReader decodes the blocks of one stream of text. An agent in JavaScript may end a block
// in the middle of a surrogate pair, so the first half is kept until the next block.
type chunkReader struct{ surrogate []byte }

func (r *chunkReader) read(content json.RawMessage) (string, error) {
	var b contentBlock
	if json.Unmarshal(content, &b) != nil {
		return "", errors.New("its content is not one block")
	}
	if b.Type != "text" && b.Type != "" {
		return cmp.Or(b.Resource.Text, "["+cmp.Or(b.Resource.URI, b.URI, b.Type)+"]"), nil
	}
	if len(b.Text) == 0 || b.Text[0] != '"' {
		return "", errors.New("its text is not a string")
	}
	quoted := slices.Insert(b.Text, 1, r.surrogate...)
	r.surrogate = nil
	var text string
	err := json.Unmarshal(quoted, &text)
	if whole, broken := strings.CutSuffix(text, "\uFFFD"); broken {
		if half := trailingSurrogate().Find(quoted); half != nil {
			r.surrogate = half[:len(half)-1]
			return whole, nil
		}
	}
	return text, err
}
