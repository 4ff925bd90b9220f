package kit

import "bytes"

var stringOrComment = Pattern(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)

// WithoutComments blanks the comments of a JSON text, and moves nothing.
func WithoutComments(data []byte) []byte {
	return stringOrComment().ReplaceAllFunc(data, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return bytes.Repeat([]byte(" "), len(match))
	})
}

var stringOrTrailingComma = Pattern(`("(?:\\.|[^"\\])*")|,(\s*[}\]])`)

// WithoutTrailingCommas drops each comma that ends a list or an object of a JSON text without comments.
func WithoutTrailingCommas(data []byte) []byte {
	return stringOrTrailingComma().ReplaceAll(data, []byte("$1$2"))
}
