package configedit

import (
	"encoding/json"
	"slices"
)

// editList turns the list at a path into another, item by item, so that the rest keep
// their spelling and comments. It returns false unless both have items, and only
// strings and numbers.
func editList(s syntax, text string, path []string, from, to []any) (string, bool) {
	if len(from) == 0 || len(to) == 0 || slices.ContainsFunc(slices.Concat(from, to), isOpaque) || len(itemsAt(s, text, path)) != len(from) {
		return text, false
	}
	// The text's items before at are done, and those from there on are from.
	for at := 0; len(from)+len(to) > 0; {
		if len(from) > 0 && len(to) > 0 && from[0] == to[0] {
			at = at + 1
			from = from[1:]
			to = to[1:]
			continue
		}
		items := itemsAt(s, text, path)
		switch {
		case len(to) == 0 || len(from) > len(to) && slices.Contains(from[1:], to[0]):
			text = bracesAround(text, items).remove(text, at)
			from = from[1:]
			continue
		case len(from) == 0:
			text = bracesAround(text, items).add(text, s.encode(to[0]))
		case len(to) > len(from) && slices.Contains(to[1:], from[0]):
			text = insertBefore(text, items[at], s.encode(to[0]))
		default:
			text = items[at].replace(text, s.encode(to[0]))
			from = from[1:]
		}
		at = at + 1
		to = to[1:]
	}
	return text, true
}

// isOpaque reports a value that a syntax does not list as one scalar.
func isOpaque(item any) bool {
	switch item.(type) {
	case string, json.Number, int64:
		return false
	}
	return true
}

func itemsAt(s syntax, text string, path []string) (items []span) {
	for _, item := range s.scalars(text) {
		if slices.Equal(item.path, path) {
			items = append(items, item.span)
		}
	}
	return items
}

// bracesAround describes a list well enough for any change that leaves it an item.
func bracesAround(text string, items []span) braces {
	end, trailing := commaAfter(text, items[len(items)-1])
	if trailing {
		end, _ = commaAfter(text, end)
	}
	return braces{span{items[0].start - 1, end.end}, items}
}

func insertBefore(text string, next span, item string) string {
	if !startsLine(text, next.start) {
		return insert(text, next.start, item+", ")
	}
	start := lineStart(text, next.start)
	return insert(text, start, indentAt(text, start)+item+","+newline(text[start:]))
}
