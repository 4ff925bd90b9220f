package store

import (
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// Messages returns the messages that pass a filter, oldest first.
func (s *Store) Messages(filter types.MessageFilter) ([]*Message, error) {
	where, args := whereClause(filter)
	var messages []*Message
	// Filters have too many shapes to keep a statement for each.
	rows, err := s.reader.db.Query(selectMessages+where, args...)
	if err := scanAll(rows, err, scanMessages(&messages)); err != nil {
		return nil, s.readError(err)
	}
	slices.Reverse(messages)
	for _, m := range messages {
		// If the reply's first part is already too long to show, the rest is not needed.
		if truncate(m.Reply, filter.TruncateAt) == m.Reply {
			if err := s.readReplyParts(m); err != nil {
				return nil, err
			}
		}
		m.Text = truncate(m.Text, filter.TruncateAt)
		m.Reply = truncate(m.Reply, filter.TruncateAt)
	}
	return messages, nil
}

// truncate keeps the first maxRunes characters of text, and marks a cut. With 0 it keeps all.
func truncate(text string, maxRunes int) string {
	if maxRunes <= 0 {
		return text
	}
	for at := range text {
		if maxRunes == 0 {
			return text[:at] + "…"
		}
		maxRunes--
	}
	return text
}

// whereClause returns the SQL that selects the filter's messages, newest first.
func whereClause(filter types.MessageFilter) (clause string, args []any) {
	conditions := []string{"true"}
	// SQLite has no statistics here to choose an index by. So only the most selective column
	// keeps its index, and the others get a +, which hides theirs.
	hasIndex := filter.Thread != "" || len(filter.IDs) > 0
	addEquals := func(column, value, index string, inIndex bool) {
		if value == "" {
			return
		}
		condition := "+" + column + " = ?"
		if inIndex && !hasIndex {
			condition = index + " AND " + column + " = ?"
			hasIndex = true
		}
		conditions = append(conditions, condition)
		args = append(args, value)
	}
	addEquals("status", filter.Status, isUndone, filter.Status != string(types.StatusDone))
	addEquals("type", filter.Type, isNotTask, filter.Type != string(types.TypeTask))
	addEquals("agent", filter.Agent, "true", !slices.ContainsFunc(strings.Fields(filter.Search), isIndexed))
	if filter.Thread != "" {
		// A task that is retried continues in its thread, whose first message may have been pruned.
		conditions = append(conditions, "thread = coalesce((SELECT thread FROM messages WHERE seq = ?), ?)")
		args = append(args, parseSeq(filter.Thread), filter.Thread)
	}
	if filter.Before != "" {
		conditions = append(conditions, "seq < ?")
		args = append(args, parseSeq(filter.Before))
	}
	if len(filter.IDs) > 0 {
		var seqs []int64
		for _, id := range filter.IDs {
			seqs = append(seqs, parseSeq(id))
		}
		conditions = append(conditions, "seq IN (SELECT value FROM json_each(?))")
		args = append(args, toJSON(seqs))
	}
	for _, word := range strings.Fields(filter.Search) {
		// The rest of a long reply is in no index.
		const inParts = `SELECT seq FROM reply_parts WHERE instr(lower(reply_parts.text), lower(?))`
		if isIndexed(word) {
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

// isIndexed reports whether the full-text index can find a word. The index holds no punctuation
// or emoji, and cannot split scripts that are written without spaces.
func isIndexed(word string) bool {
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	isUnsupported := func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	}
	return strings.ContainsFunc(word, isAlphanumeric) && !strings.ContainsFunc(word, isUnsupported)
}
