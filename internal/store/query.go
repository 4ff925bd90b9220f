package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"crux/internal/store/sqlite"
	"crux/pkg/types"
)

var (
	// errNoMessage means that no message has the id that was asked for.
	errNoMessage = errors.New("no such message")
	// ErrPruned means that a key has been used, for a message that is no longer kept.
	ErrPruned = errors.New("has been pruned")
)

const (
	columns        = `seq, key, sender, address, agent, thread, hops, type, priority, status, raw, created, updated, routing, error, text, reply, reply_to`
	selectMessages = `SELECT ` + columns + ` FROM messages WHERE `
)

// Message returns one message.
func (s *Store) Message(id string) (*Message, error) {
	m, err := s.Head(id)
	if err != nil {
		return nil, err
	}
	return m, s.readRest(m)
}

// Head returns one message, with only the start of a very long reply.
func (s *Store) Head(id string) (*Message, error) {
	var messages []*Message
	if err := s.each(selectMessages+"seq = ?", []any{seqOf(id)}, into(&messages)); err != nil {
		return nil, err
	}
	if len(messages) == 0 || messages[0].ID != id {
		return nil, fmt.Errorf("%w: %s; `crux messages` lists them", errNoMessage, id)
	}
	return messages[0], nil
}

// Keyed returns the messages that one send made: several, for a broadcast.
func (s *Store) Keyed(sender, key string) (sent []*Message, err error) {
	// The writer's pages are still cached after a commit, and no long search holds it up.
	s.writing.Lock()
	defer s.writing.Unlock()
	var pruned int64
	err = s.writer.each(selectMessages+`key != '' AND key = ? AND sender = ? ORDER BY seq`, []any{key, sender}, into(&sent))
	if err == nil && sent == nil && !madeUp.MatchString(key) {
		err = s.writer.each(`SELECT seq FROM pruned_keys WHERE sender = ? AND key = ?`, []any{sender, key}, row(&pruned))
	}
	if pruned > 0 {
		return nil, fmt.Errorf("the key %q was used for %s, which %w; to send the message again, give it a new key", key, ID(pruned), ErrPruned)
	}
	return sent, cmp.Or(s.readError(err), s.readRest(sent...))
}

// Snapshot is what a router starts from.
type Snapshot struct {
	// Owed holds the ended messages whose senders have yet to get the reply.
	Open, Owed []*Message
	// Recalled holds the ended messages on which a node has yet to report.
	Recalled  []*Message
	Standings map[string]Standing
	LastSeq   int64
}

// Snapshot returns the state of the last commit.
func (s *Store) Snapshot() (snapshot Snapshot, err error) {
	if snapshot.Open, err = s.messages(isUndone + " AND " + isOpen + " ORDER BY +seq"); err != nil {
		return snapshot, err
	}
	if snapshot.Owed, err = s.messages(isOwed + " ORDER BY seq"); err != nil {
		return snapshot, err
	}
	if snapshot.Recalled, err = s.messages(isUndone + " AND status IN ('cancelled', 'failed', 'unconfirmed') AND " + isRecalled); err != nil {
		return snapshot, err
	}
	snapshot.Standings = map[string]Standing{}
	err = s.each(`SELECT name, standing FROM agents`, nil, func(rows *sql.Rows) error {
		var name string
		var standing Standing
		err := rows.Scan(&name, sqlite.JSON(&standing))
		snapshot.Standings[name] = standing
		return err
	})
	return snapshot, errors.Join(err, s.each(`SELECT max(seq, coalesce((SELECT max(seq) FROM messages), 0)) FROM last_pruned`, nil, row(&snapshot.LastSeq)))
}

// LastEvent returns the number of the newest event; 0 if there is none.
func (s *Store) LastEvent() (seq int64, err error) {
	err = s.each(`SELECT coalesce(max(seq), 0) FROM events`, nil, row(&seq))
	return seq, err
}

// Events returns up to limit events that follow a given one, oldest first.
func (s *Store) Events(after int64, limit int) ([]types.Event, error) {
	return s.events(`seq > ? ORDER BY seq LIMIT ?`, after, limit)
}

// TaskEvents returns the changes of a task's status, oldest first.
func (s *Store) TaskEvents(id string) ([]types.Event, error) {
	// instr spares most rows the parsing.
	events, err := s.events(`instr(event, '"task"') AND event ->> 'kind' = 'task' AND event ->> 'id' = ? ORDER BY seq`, id)
	return append([]types.Event{}, events...), err
}

func (s *Store) events(where string, args ...any) (events []types.Event, err error) {
	err = s.each(`SELECT event, seq FROM events WHERE `+where, args, func(rows *sql.Rows) error {
		var event types.Event
		err := rows.Scan(sqlite.JSON(&event), &event.Seq)
		events = append(events, event)
		return err
	})
	return events, err
}

func (s *Store) messages(where string, args ...any) (messages []*Message, err error) {
	err = s.each(selectMessages+where, args, into(&messages))
	return messages, cmp.Or(err, s.readRest(messages...))
}

// into scans the rows of selectMessages.
func into(messages *[]*Message) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var m Message
		var created, updated int64
		var routing routingColumn
		err := rows.Scan(&m.Seq, &m.Key, &m.From, &m.To, &m.Agent, &m.Thread, &m.Hops, &m.Type, &m.Priority, &m.Status,
			&m.Raw, &created, &updated, sqlite.JSON(&routing), &m.Error, &m.Text, &m.Reply, &m.ReplyTo)
		m.ID = ID(m.Seq)
		m.Created = time.UnixMicro(created)
		m.Updated = time.UnixMicro(updated)
		m.Routing = routing.Routing
		m.replyRest = routing.ReplyRest
		*messages = append(*messages, &m)
		return err
	}
}

func (s *Store) each(query string, args []any, scan func(*sql.Rows) error) error {
	return s.readError(s.reader.each(query, args, scan))
}

func (s *Store) readError(err error) error { return schema.ReadError(s.path, err) }
