package draft

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crux/pkg/types"
)

// maxSpecBytes is about 50,000 tokens, which leaves a model room to read the repository.
const maxSpecBytes = 200 << 10

// Spec is a text that says what is to be built.
type Spec struct{ Name, Text string }

// ReadSpec reads a spec in UTF-8, in UTF-16 with a byte order mark, or in Windows-1252.
func ReadSpec(name string, file io.Reader) (Spec, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, maxSpecBytes+1))
	if err != nil {
		return Spec{}, types.Invalidf("cannot read the spec: %v", err)
	}
	text := string(data)
	if !utf8.Valid(data) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // it takes any bytes
	}
	switch {
	case strings.ContainsRune(text, 0) || strings.HasPrefix(text, "%PDF-"):
		return Spec{}, types.Invalidf("%s is not a text file; save the spec as Markdown or plain text, in UTF-8", name)
	case len(data) > maxSpecBytes:
		return Spec{}, types.Invalidf("%s is over the limit of %d KiB for a spec; split it, and plan each part", name, maxSpecBytes>>10)
	case types.IsBlank(text):
		return Spec{}, types.Invalidf("%s is empty; write in it what is to be built", name)
	}
	return Spec{Name: name, Text: strings.TrimSpace(withPlainLineEnds(text))}, nil
}

func withPlainLineEnds(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
