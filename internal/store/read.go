package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"crux/internal/store/sqlite"
	"crux/pkg/types"
)

var (
	// errNoMessage means that no message has the id that was asked for.
	errNoMessage = errors.New("no such message")
	// ErrPruned means that an idempotency key was used for a message that is no longer kept.
	ErrPruned = errors.New("has been pruned")
)

const (
	messageColumns = `seq, key, sender, address, agent, thread, hops, type, priority, status, raw,
		created, updated, routing, error, text, reply, reply_to`
	selectMessages = `SELECT ` + messageColumns + ` FROM messages WHERE `
)

// Message returns one message.
func (s *Store) Message(id string) (*Message, error) {
	m, err := s.MessageHead(id)
	if err != nil {
		return nil, err
	}
	return m, s.readReplyParts(m)
}

// MessageHead is like Message, but reads only the first part of a very long reply.
func (s *Store) MessageHead(id string) (*Message, error) {
	var messages []*Message
	if err := s.forEachRow(selectMessages+"seq = ?", []any{parseSeq(id)}, scanMessages(&messages)); err != nil {
		return nil, err
	}
	if len(messages) == 0 || messages[0].ID != id {
		return nil, fmt.Errorf("%w: %s; `crux messages` lists them", errNoMessage, id)
	}
	return messages[0], nil
}

// MessagesByKey returns the messages that a sender has sent with an idempotency key: several, for a broadcast.
func (s *Store) MessagesByKey(sender, key string) ([]*Message, error) {
	// It reads through the writer, whose pages are still cached after a commit, and which no long search holds up.
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	var sent []*Message
	const byKey = selectMessages + `key != '' AND key = ? AND sender = ? ORDER BY seq`
	err := s.writer.forEachRow(byKey, []any{key, sender}, scanMessages(&sent))
	if err != nil {
		return nil, s.readError(err)
	}
	if sent != nil || generatedKey.MatchString(key) {
		return sent, s.readReplyParts(sent...)
	}
	var pruned int64
	err = s.writer.forEachRow(`SELECT seq FROM pruned_keys WHERE sender = ? AND key = ?`, []any{sender, key}, scanRow(&pruned))
	if pruned > 0 {
		return nil, fmt.Errorf("the key %q was used for %s, which %w; to send the message again, give it a new key",
			key, MessageID(pruned), ErrPruned)
	}
	return nil, s.readError(err)
}

// Snapshot is the state that a router starts from.
type Snapshot struct {
	// Open holds the messages that have not ended.
	Open []*Message
	// Owed holds the ended messages whose senders have not got the reply yet.
	Owed []*Message
	// Recalled holds the ended messages on which a node has not reported yet.
	Recalled    []*Message
	QueueStates map[string]QueueState
	// LastSeq is the highest Seq that any message has had, even a pruned one.
	LastSeq int64
}

// Snapshot returns the state of the last commit.
func (s *Store) Snapshot() (snapshot Snapshot, err error) {
	if snapshot.Open, err = s.queryMessages(isUndone + " AND " + isOpen + " ORDER BY +seq"); err != nil {
		return snapshot, err
	}
	if snapshot.Owed, err = s.queryMessages(isOwed + " ORDER BY seq"); err != nil {
		return snapshot, err
	}
	const isEndedUndone = isUndone + " AND status IN ('cancelled', 'failed', 'unconfirmed')"
	if snapshot.Recalled, err = s.queryMessages(isEndedUndone + " AND " + isRecalled); err != nil {
		return snapshot, err
	}
	snapshot.QueueStates = map[string]QueueState{}
	err = s.forEachRow(`SELECT name, standing FROM agents`, nil, func(rows *sql.Rows) error {
		var name string
		var state QueueState
		err := rows.Scan(&name, sqlite.JSON(&state))
		snapshot.QueueStates[name] = state
		return err
	})
	if err != nil {
		return snapshot, err
	}
	const lastSeq = `SELECT max(seq, coalesce((SELECT max(seq) FROM messages), 0)) FROM last_pruned`
	err = s.forEachRow(lastSeq, nil, scanRow(&snapshot.LastSeq))
	return snapshot, err
}

// LastEvent returns the number of the newest event; 0 if there is none.
func (s *Store) LastEvent() (seq int64, err error) {
	err = s.forEachRow(`SELECT coalesce(max(seq), 0) FROM events`, nil, scanRow(&seq))
	return seq, err
}

// Events returns up to limit events that follow a given one, oldest first.
func (s *Store) Events(after int64, limit int) ([]types.Event, error) {
	return s.queryEvents(`seq > ? ORDER BY seq LIMIT ?`, after, limit)
}

// TaskEvents returns the events of a task, of its messages and of their turns, oldest first.
func (s *Store) TaskEvents(id string, messages []types.Message) ([]types.Event, error) {
	subjects := []string{id}
	isOwnMessage := map[string]bool{}
	for _, m := range messages {
		subjects = append(subjects, m.ID)
		isOwnMessage[m.ID] = true
	}
	events, err := s.queryEvents(eventSubject+` IN `+idList+` ORDER BY +seq`, toJSON(subjects))
	// A task may have the id of a message or of a request.
	return slices.DeleteFunc(events, func(event types.Event) bool {
		switch {
		case event.Task != "":
			return event.Task != id
		case event.Kind == types.EventApproval:
			return !isOwnMessage[event.Message]
		case event.Kind == types.EventMessage || event.Kind == types.EventTool:
			return !isOwnMessage[event.ID]
		}
		return event.ID != id
	}), err
}

// Remedies returns the events since a time that tell of a remedy, or of a denial by deny_after.
func (s *Store) Remedies(since time.Time) ([]types.Event, error) {
	events, err := s.queryEvents(`(instr(event, '"remedy"') OR instr(event, '"deny_after"'))
		AND (event ->> 'kind' = 'remedy' OR event ->> 'by' = 'deny_after') ORDER BY seq`)
	return slices.DeleteFunc(events, func(event types.Event) bool { return event.Time.Before(since) }), err
}

func (s *Store) queryEvents(where string, args ...any) (events []types.Event, err error) {
	err = s.forEachRow(`SELECT event, seq FROM events WHERE `+where, args, func(rows *sql.Rows) error {
		var event types.Event
		err := rows.Scan(sqlite.JSON(&event), &event.Seq)
		events = append(events, event)
		return err
	})
	return events, err
}

func (s *Store) queryMessages(where string, args ...any) (messages []*Message, err error) {
	err = s.forEachRow(selectMessages+where, args, scanMessages(&messages))
	return messages, cmp.Or(err, s.readReplyParts(messages...))
}

// scanMessages appends the rows of selectMessages to messages.
func scanMessages(messages *[]*Message) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var m Message
		var created, updated int64
		var routing routingColumn
		err := rows.Scan(&m.Seq, &m.Key, &m.From, &m.To, &m.Agent, &m.Thread, &m.Hops, &m.Type, &m.Priority, &m.Status,
			&m.Raw, &created, &updated, sqlite.JSON(&routing), &m.Error, &m.Text, &m.Reply, &m.ReplyTo)
		m.ID = MessageID(m.Seq)
		m.Created = time.UnixMicro(created)
		m.Updated = time.UnixMicro(updated)
		m.Routing = routing.Routing
		m.Failure = routing.Failure
		m.replyRest = routing.ReplyRest
		*messages = append(*messages, &m)
		return err
	}
}

func (s *Store) forEachRow(query string, args []any, scan func(*sql.Rows) error) error {
	return s.readError(s.reader.forEachRow(query, args, scan))
}

func (s *Store) readError(err error) error { return schema.ReadError(s.path, err) }
