package store

import (
	"database/sql"
	"fmt"
	"strings"
	"unicode/utf8"

	"crux/pkg/types"
)

// SQLite holds several copies of a value while it writes and indexes one. So a message's row
// has only the first part of a long reply, and the rest is in reply_parts.
const (
	replyPartSize = 1 << 20
	// maxWordLength is how far back from a part's end cutPart looks for a space.
	maxWordLength = 1 << 10
)

// routingColumn is the JSON in the column routing.
type routingColumn struct {
	Routing
	Failure types.Failure `json:"Failure,omitempty"`
	// ReplyRest is the number of bytes in reply_parts.
	ReplyRest int `json:"ReplyRest,omitempty"`
}

// cutPart splits off the first part of a reply. It cuts between words where it can, so that a search finds each.
func cutPart(text string) (part, rest string) {
	if len(text) <= replyPartSize {
		return text, ""
	}
	end := replyPartSize
	if space := strings.LastIndexAny(text[end-maxWordLength:end], " \n"); space >= 0 {
		end += space + 1 - maxWordLength
	}
	for end > replyPartSize-maxWordLength && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

// rowValues returns the values of a message's columns routing and reply.
func rowValues(m *Message) (routing, reply string) {
	reply, rest := cutPart(m.Reply)
	return toJSON(routingColumn{m.Routing, m.Failure, len(rest)}), reply
}

// writeReplyParts stores the parts of a reply after the first. A trigger has already deleted
// those of the message's earlier reply.
func (tx *transaction) writeReplyParts(m *Message) {
	_, rest := cutPart(m.Reply)
	for number := 1; rest != ""; number++ {
		var part string
		part, rest = cutPart(rest)
		tx.exec(`INSERT INTO reply_parts VALUES (?, ?, ?)`, m.Seq, number, part)
	}
}

// readReplyParts completes the replies of messages that were read from their rows.
func (s *Store) readReplyParts(messages ...*Message) error {
	for _, m := range messages {
		if m.replyRest == 0 {
			continue
		}
		size := len(m.Reply) + m.replyRest
		var reply strings.Builder
		reply.Grow(size)
		reply.WriteString(m.Reply)
		err := s.forEachRow(`SELECT text FROM reply_parts WHERE seq = ? ORDER BY number`, []any{m.Seq}, func(rows *sql.Rows) error {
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
