package connector

import (
	"encoding/gob"
	"sync"

	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// A worker reads requests and writes events on descriptors of their own, which
// a script's print and io cannot reach. They are gob, since Lua's strings need
// not be UTF-8 and may be large.
const (
	requestsFD = 3
	eventsFD   = 4
)

type operation int

// Each operation gets one result, and the next waits for it. The last two get
// none, and come while another is in progress.
const (
	opLoad operation = iota // Text is the source
	opDescribe
	opFingerprint
	opCall // Text is the function
	opOpen
	opPrompt // Text is the prompt
	opStatus
	opClose
	opStop   // Text is the reason
	opAnswer // to the question with this ID
)

type request struct {
	Op       operation
	Text     string
	Path     string
	Settings session.Settings
	Context  luavm.CallContext
	ID       int
	Allowed  bool
}

// event has one field set.
type event struct {
	Update   *session.Update
	Question *permissionQuestion
	Result   *result
}

// permissionQuestion asks the client for leave, or takes the question back.
type permissionQuestion struct {
	ID        int
	Request   session.Request
	Withdrawn bool
}

type result struct {
	JSON         []byte
	Text, Error  string
	Cut          types.Cut
	Conversation string
	// Gone says that the session is over, and Broken that the worker is of no more use.
	Gone, Broken bool
	// Fault says that Error is a session.Fault.
	Fault bool
}

// sender writes whole messages from any goroutine.
type sender[T any] struct {
	mutex   sync.Mutex
	encoder *gob.Encoder
}

func (s *sender[T]) send(message T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = s.encoder.Encode(message) // each side learns of the other's end by reading
}
