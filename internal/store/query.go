package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// ErrNoMessage means that no message has the id that was asked for.
var ErrNoMessage = errors.New("no such message")

const (
	columns = `seq, key, sender, address, agent, thread, hops, type, priority, status, raw, created, updated, routing, error, text, reply, reply_to`
	// SQLite uses a partial index only for a query that repeats its condition.
	byKey  = `key != '' AND key = ? AND sender = ? ORDER BY seq`
	byOpen = isOpen + ` ORDER BY seq`
)

// Filter selects messages. Its zero value selects all.
type Filter struct {
	// Search is words that must all occur in the text or the reply.
	Search string
	// Thread is the id of any message in one.
	Agent, Thread, Status, Type string
	// Last keeps only the newest so many, and Before only those older than that id.
	Last   int
	Before string
	// IDs, if there are any, are the only ones wanted.
	IDs []string
	// Clip cuts each text and reply after so many characters, and marks the cut with "…".
	Clip int
}

// Messages returns the messages that pass a filter, oldest first.
func (s *Store) Messages(filter Filter) ([]*Message, error) {
	where, args := filter.where()
	messages, err := s.messages(where, args...)
	slices.Reverse(messages)
	for _, m := range messages {
		m.Text, m.Reply = filter.clip(m.Text), filter.clip(m.Reply)
	}
	return messages, err
}

func (filter Filter) clip(text string) string {
	if left := filter.Clip; left > 0 {
		for at := range text {
			if left--; left < 0 {
				return text[:at] + "…"
			}
		}
	}
	return text
}

// where selects the filter's messages, newest first.
func (filter Filter) where() (clause string, args []any) {
	conditions := []string{"true"}
	for column, value := range map[string]string{"agent": filter.Agent, "status": filter.Status, "type": filter.Type} {
		if value != "" {
			conditions, args = append(conditions, column+" = ?"), append(args, value)
		}
	}
	if filter.Thread != "" {
		conditions, args = append(conditions, "thread = (SELECT thread FROM messages WHERE seq = ?)"), append(args, seqOf(filter.Thread))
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
		conditions, args = append(conditions, "seq IN (SELECT value FROM json_each(?))"), append(args, string(list))
	}
	for _, word := range strings.Fields(filter.Search) {
		if indexed(word) {
			// Quoted, the word is data and not FTS5's query language.
			conditions = append(conditions, `seq IN (SELECT rowid FROM search WHERE search MATCH ?)`)
			args = append(args, `"`+strings.ReplaceAll(word, `"`, `""`)+`"*`)
		} else {
			conditions, args = append(conditions, `(instr(text, ?) OR instr(reply, ?))`), append(args, word, word)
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

// Message returns one message.
func (s *Store) Message(id string) (*Message, error) {
	messages, err := s.messages("seq = ?", seqOf(id))
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 || messages[0].ID != id {
		return nil, fmt.Errorf("%w: %s; `crux messages` lists them", ErrNoMessage, id)
	}
	return messages[0], nil
}

// Keyed returns the messages that one send made: several, for a broadcast.
func (s *Store) Keyed(sender, key string) ([]*Message, error) {
	return s.messages(byKey, key, sender)
}

// Snapshot is what a router starts from.
type Snapshot struct {
	// Owed holds the ended messages whose senders have yet to get the reply.
	Open, Owed []*Message
	Standings  map[string]Standing
	LastSeq    int64
}

// Snapshot returns the state of the last commit.
func (s *Store) Snapshot() (snapshot Snapshot, err error) {
	if snapshot.Open, err = s.messages(byOpen); err != nil {
		return snapshot, err
	}
	if snapshot.Owed, err = s.messages(isOwed + " ORDER BY seq"); err != nil {
		return snapshot, err
	}
	snapshot.Standings = map[string]Standing{}
	err = s.each(`SELECT name, standing FROM agents`, nil, func(rows *sql.Rows) error {
		var name string
		var standing Standing
		err := rows.Scan(&name, decoded{&standing})
		snapshot.Standings[name] = standing
		return err
	})
	return snapshot, errors.Join(err, s.reader.QueryRow(`SELECT coalesce(max(seq), 0) FROM messages`).Scan(&snapshot.LastSeq))
}

// LastEvent returns the number of the newest event; 0 if there is none.
func (s *Store) LastEvent() (seq int64, err error) {
	err = s.each(`SELECT coalesce(max(seq), 0) FROM events`, nil, func(rows *sql.Rows) error { return rows.Scan(&seq) })
	return seq, err
}

// Events returns up to limit events that follow a given one, oldest first.
func (s *Store) Events(after int64, limit int) (events []Event, err error) {
	err = s.each(`SELECT event, seq FROM events WHERE seq > ? ORDER BY seq LIMIT ?`, []any{after, limit}, func(rows *sql.Rows) error {
		var event Event
		err := rows.Scan(decoded{&event}, &event.Seq)
		events = append(events, event)
		return err
	})
	return events, err
}

func (s *Store) messages(where string, args ...any) (messages []*Message, err error) {
	err = s.each(`SELECT `+columns+` FROM messages WHERE `+where, args, func(rows *sql.Rows) error {
		var m Message
		var created, updated int64
		err := rows.Scan(&m.Seq, &m.Key, &m.From, &m.To, &m.Agent, &m.Thread, &m.Hops, &m.Type, &m.Priority, &m.Status,
			&m.Raw, &created, &updated, decoded{&m.Routing}, &m.Error, &m.Text, &m.Reply, &m.ReplyTo)
		m.ID, m.Created, m.Updated = ID(m.Seq), time.UnixMicro(created), time.UnixMicro(updated)
		messages = append(messages, &m)
		return err
	})
	return messages, err
}

func (s *Store) each(query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := s.reader.Query(query, args...)
	if err != nil {
		return unreadable(s.path, err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return unreadable(s.path, err)
	}
	return nil
}

// decoded scans a column of JSON.
type decoded struct{ into any }

func (d decoded) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), d.into)
}
