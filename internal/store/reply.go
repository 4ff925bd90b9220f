package store

import (
	"database/sql"
	"fmt"
	"strings"
	"unicode/utf8"
)

// SQLite holds several copies of a value while it writes and indexes one. So a message's row
// has only the first part of a long reply, and the rest is in reply_parts.
const (
	replyPart = 1 << 20
	// longestWord is how far before a part's end a space is looked for.
	longestWord = 1 << 10
)

// routingColumn is what a row's routing holds.
type routingColumn struct {
	Routing
	// ReplyRest is the number of bytes in reply_parts.
	ReplyRest int `json:"ReplyRest,omitempty"`
}

// cutPart ends a part between words where it can, so that a search finds each.
func cutPart(text string) (part, rest string) {
	if len(text) <= replyPart {
		return text, ""
	}
	end := replyPart
	if space := strings.LastIndexAny(text[end-longestWord:end], " \n"); space >= 0 {
		end += space + 1 - longestWord
	}
	for end > replyPart-longestWord && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

// rowValues returns what a message's row holds of its routing and its reply.
func rowValues(m *Message) (routing, reply string) {
	reply, rest := cutPart(m.Reply)
	return encode(routingColumn{m.Routing, len(rest)}), reply
}

// writeRest stores what a message's row does not hold of its reply. A trigger has
// dropped the parts of the earlier one.
func (tx *transaction) writeRest(m *Message) {
	_, rest := cutPart(m.Reply)
	for number := 1; rest != ""; number++ {
		var part string
		part, rest = cutPart(rest)
		tx.exec(`INSERT INTO reply_parts VALUES (?, ?, ?)`, m.Seq, number, part)
	}
}

// readRest completes the replies of messages that were read from their rows.
func (s *Store) readRest(messages ...*Message) error {
	for _, m := range messages {
		if m.replyRest == 0 {
			continue
		}
		size := len(m.Reply) + m.replyRest
		var reply strings.Builder
		reply.Grow(size)
		reply.WriteString(m.Reply)
		err := s.each(`SELECT text FROM reply_parts WHERE seq = ? ORDER BY number`, []any{m.Seq}, func(rows *sql.Rows) error {
			var part string
			err := rows.Scan(&part)
			reply.WriteString(part)
			return err
		})
		if err != nil {
			return err
		}
		if reply.Len() != size {
			return fmt.Errorf("the reply to %s changed while it was read; try again", m.ID)
		}
		m.Reply = reply.String()
		m.replyRest = 0
	}
	return nil
}
