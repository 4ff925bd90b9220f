package configedit

import (
	"encoding/json"
	"slices"

	"crux/internal/fileutil/splice"
)

// editList changes the list at a path item by item, so that unchanged items keep their spelling
// and comments. It returns false if either list is empty, or holds more than strings and numbers.
func editList(s syntax, text string, path []string, from, to []any) (string, bool) {
	if len(from) == 0 || len(to) == 0 || slices.ContainsFunc(slices.Concat(from, to), isNotScalar) {
		return text, false
	}
	if len(itemsAt(s, text, path)) != len(from) { // as with a duplicate key
		return text, false
	}
	// In the text, the items before index at are final, and the rest are those left in from.
	for at := 0; len(from)+len(to) > 0; {
		if len(from) > 0 && len(to) > 0 && from[0] == to[0] {
			at++
			from = from[1:]
			to = to[1:]
			continue
		}
		list := splice.ListAround(text, itemsAt(s, text, path))
		switch {
		case len(to) == 0 || len(from) > len(to) && slices.Contains(from[1:], to[0]):
			text = list.Remove(text, at)
			from = from[1:]
			continue
		case len(from) == 0:
			text = list.Append(text, s.encode(to[0]))
		case len(to) > len(from) && slices.Contains(to[1:], from[0]):
			text = list.InsertBefore(text, at, s.encode(to[0]))
		default:
			text = list.Items[at].Replace(text, s.encode(to[0]))
			from = from[1:]
		}
		at++
		to = to[1:]
	}
	return text, true
}

// isNotScalar reports whether syntax.scalars would not list an item as one scalar.
func isNotScalar(item any) bool {
	switch item.(type) {
	case string, json.Number, int64:
		return false
	}
	return true
}

func itemsAt(s syntax, text string, path []string) (items []splice.Span) {
	for _, item := range s.scalars(text) {
		if slices.Equal(item.Path, path) {
			items = append(items, item.Span)
		}
	}
	return items
}
