package connector

import (
	"encoding/gob"
	"sync"

	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// A worker reads requests and writes events on these file descriptors, which a script's print and io functions
// cannot reach. The encoding is gob, since Lua strings need not be UTF-8 and may be large.
//
// gob matches fields by name, and after an upgrade a worker can be a newer program than its parent. So do not
// rename the fields of these messages, or of the types in them.
const (
	requestsFD = 3
	eventsFD   = 4
)

type operation int

// The worker answers each operation with one result, and the parent waits for it before sending the next. The
// exceptions are opStop and opAnswer, which are sent during another operation and get no result.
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
	opAnswer // Allowed answers the permissionQuestion with this ID
)

// request is a message from the parent to the worker.
type request struct {
	Op       operation
	Text     string
	Path     string
	Settings session.Settings
	Context  luavm.CallContext
	ID       int
	Allowed  bool
}

// event is a message from the worker to the parent. Exactly one field is set.
type event struct {
	Update   *session.Update
	Question *permissionQuestion
	Result   *result
}

// permissionQuestion asks the client for a permission, or withdraws an earlier question.
type permissionQuestion struct {
	ID        int
	Request   session.PermissionRequest
	Withdrawn bool
}

// result is the worker's answer to one operation.
type result struct {
	JSON         []byte
	Text, Error  string
	Cut          types.Cut
	Conversation string
	// Gone is true if the session has ended. Broken is true if the worker cannot be used again.
	Gone, Broken bool
	// Fault is true if Error is a session.NoRetryError.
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
	_ = s.encoder.Encode(message) // a broken pipe shows up on the reading side
}
