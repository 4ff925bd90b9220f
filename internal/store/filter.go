package store

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// Messages returns the messages that pass a filter, oldest first.
func (s *Store) Messages(filter types.MessageFilter) ([]*Message, error) {
	where, args := where(filter)
	var messages []*Message
	// Filters have too many shapes to keep a statement for each.
	rows, err := s.reader.db.Query(selectMessages+where, args...)
	err = s.readError(scanAll(rows, err, into(&messages)))
	slices.Reverse(messages)
	for _, m := range messages {
		if err == nil && clip(filter, m.Reply) == m.Reply {
			err = s.readRest(m)
		}
		m.Text, m.Reply = clip(filter, m.Text), clip(filter, m.Reply)
	}
	return messages, err
}

func clip(filter types.MessageFilter, text string) string {
	if left := filter.Clip; left > 0 {
		for at := range text {
			left--
			if left < 0 {
				return text[:at] + "…"
			}
		}
	}
	return text
}

// where selects the filter's messages, newest first.
func where(filter types.MessageFilter) (clause string, args []any) {
	conditions := []string{"true"}
	// SQLite has no statistics here, so all but the narrowest column get a +, which hides their index.
	narrowed := filter.Thread != "" || len(filter.IDs) > 0
	equals := func(column, value, index string, inIndex bool) {
		if value == "" {
			return
		}
		condition := "+" + column + " = ?"
		if inIndex && !narrowed {
			condition = index + " AND " + column + " = ?"
			narrowed = true
		}
		conditions = append(conditions, condition)
		args = append(args, value)
	}
	equals("status", filter.Status, isUndone, filter.Status != string(types.StatusDone))
	equals("type", filter.Type, isNoTask, filter.Type != string(types.TypeTask))
	equals("agent", filter.Agent, "true", !slices.ContainsFunc(strings.Fields(filter.Search), indexed))
	if filter.Thread != "" {
		// A task that is retried goes on in its thread, whose first message may have been pruned.
		conditions = append(conditions, "thread = coalesce((SELECT thread FROM messages WHERE seq = ?), ?)")
		args = append(args, seqOf(filter.Thread), filter.Thread)
	}
	if filter.Before != "" {
		conditions, args = append(conditions, "seq < ?"), append(args, seqOf(filter.Before))
	}
	if len(filter.IDs) > 0 {
		var seqs []int64
		for _, id := range filter.IDs {
			seqs = append(seqs, seqOf(id))
		}
		list, _ := json.Marshal(seqs) // numbers alone
		conditions = append(conditions, "seq IN (SELECT value FROM json_each(?))")
		args = append(args, string(list))
	}
	for _, word := range strings.Fields(filter.Search) {
		// The rest of a long reply is in no index.
		const inParts = `SELECT seq FROM reply_parts WHERE instr(lower(reply_parts.text), lower(?))`
		if indexed(word) {
			// Quoted, the word is data and not FTS5's query language.
			conditions = append(conditions, `seq IN (SELECT rowid FROM search WHERE search MATCH ? UNION ALL `+inParts+`)`)
			args = append(args, `"`+strings.ReplaceAll(word, `"`, `""`)+`"*`, word)
		} else {
			conditions = append(conditions, `(instr(text, ?) OR instr(reply, ?) OR seq IN (`+inParts+`))`)
			args = append(args, word, word, word)
		}
	}
	limit := -1
	if filter.Last > 0 {
		limit = filter.Last
	}
	return strings.Join(conditions, " AND ") + " ORDER BY seq DESC LIMIT ?", append(args, limit)
}

// indexed reports whether the index can find a word. It holds no punctuation or
// emoji, and cannot split scripts that are written without spaces.
func indexed(word string) bool {
	return strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) &&
		!strings.ContainsFunc(word, func(r rune) bool {
			return unicode.In(r, unicode.Cc, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
		})
}
