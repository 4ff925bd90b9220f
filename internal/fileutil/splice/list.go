package splice

import "strings"

// List is items separated by commas: an array, a JSON object or an inline TOML table.
// Its span includes the brackets.
type List struct {
	Span
	Items []Span
}

// ListAround builds a List from its items alone. It does not look for the opening
// bracket, so the result only suits changes that leave at least one item.
func ListAround(text string, items []Span) List {
	closer, isComma := nextToken(text, items[len(items)-1])
	if isComma {
		closer, _ = nextToken(text, closer)
	}
	return List{Span{items[0].Start - 1, closer.End}, items}
}

// nextToken finds the first byte after a span that is neither white space nor in a comment.
func nextToken(text string, after Span) (token Span, isComma bool) {
	rest := text[after.End:]
	for {
		rest = strings.TrimLeft(rest, " \t\r\n")
		switch {
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		default:
			at := len(text) - len(rest)
			return Span{at, at + 1}, strings.HasPrefix(rest, ",")
		}
	}
}

// Last returns the last item. There must be one.
func (l List) Last() Span { return l.Items[len(l.Items)-1] }

// IsMultiline reports whether the items are on lines of their own, going by the last.
func (l List) IsMultiline(text string) bool {
	return len(l.Items) > 0 && StartsLine(text, l.Last().Start)
}

// Append adds an item after the last one, which must exist, in the same layout.
func (l List) Append(text, item string) string {
	last := l.Last()
	if !l.IsMultiline(text) {
		return Insert(text, last.End, ", "+item)
	}
	item = IndentAt(text, last.Start) + item
	if !StartsLine(text, l.End-1) {
		return Insert(text, last.End, ","+Newline(text)+item)
	}
	// The item goes just above the closing bracket, so that a comment after the last item stays beside it.
	at := LineEnd(text, LineStart(text, LineStart(text, l.End-1)-1))
	if _, hasTrailingComma := nextToken(text, last); hasTrailingComma {
		return AddLines(text, at, item+",")
	}
	return Insert(AddLines(text, at, item), last.End, ",")
}

// InsertBefore adds an item before the one at index, in the same layout.
func (l List) InsertBefore(text string, index int, item string) string {
	next := l.Items[index]
	if !StartsLine(text, next.Start) {
		return Insert(text, next.Start, item+", ")
	}
	start := LineStart(text, next.Start)
	return Insert(text, start, IndentAt(text, start)+item+","+Newline(text[start:]))
}

// Remove deletes an item and one comma, and keeps the comments around them.
func (l List) Remove(text string, index int) string {
	cut := l.Items[index]
	comma, hasComma := nextToken(text, cut)
	if hasComma {
		text = comma.Replace(text, "")
		l.End--
	}
	inside := Span{l.Start + 1, l.End - 1}
	switch {
	case IsBlank(text[inside.Start:cut.Start] + text[cut.End:inside.End]):
		cut = inside
	case StartsLine(text, cut.Start) && IsBlank(text[cut.End:LineEnd(text, cut.End)]):
		cut = Span{LineStart(text, cut.Start), NextLine(text, cut.End)}
	case hasComma:
		cut.End = len(text) - len(strings.TrimLeft(text[cut.End:], " \t"))
	default:
		cut.Start = len(strings.TrimRight(text[:cut.Start], " \t"))
	}
	text = cut.Replace(text, "")
	if !hasComma && index > 0 {
		comma, _ = nextToken(text, l.Items[index-1])
		text = comma.Replace(text, "")
	}
	return text
}
