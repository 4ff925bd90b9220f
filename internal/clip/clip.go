// Package clip shortens a text without cutting a character in two.
package clip

import "strings"

// Text keeps so many bytes at most, and ends in an ellipsis if there were more.
func Text(text string, length int) string { return Marked(text, length, "…") }

// Marked is Text with another mark than the ellipsis.
func Marked(text string, length int, mark string) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + mark
}
