package connector

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
	"crux/internal/proc"
)

// WorkerCommand is the argument that makes this program a worker.
const WorkerCommand = "vm"

// server is the worker's side of the protocol. It is also the session.Client of the worker's VM.
type server struct {
	events         sender[event]
	vm             atomic.Pointer[luavm.VM]
	lastQuestionID atomic.Int64
	// answers holds a chan bool for each open question's ID.
	answers sync.Map
}

// Serve is the main function of a worker. It returns on SIGTERM or SIGHUP, or when the parent has exited, after
// it has ended every process that the script started.
func Serve() error {
	mark := os.Getenv(proc.MarkVariable)
	for _, fd := range []int{requestsFD, eventsFD} {
		var info syscall.Stat_t
		isPipe := syscall.Fstat(fd, &info) == nil && info.Mode&syscall.S_IFMT == syscall.S_IFIFO
		if !isPipe || !isWorkerMark(mark) {
			return errors.New("crux starts this command itself, to run a connector; see `crux connectors test`")
		}
		syscall.CloseOnExec(fd)
	}
	debug.SetMemoryLimit(luavm.MemoryLimit)
	s := &server{events: sender[event]{encoder: gob.NewEncoder(os.NewFile(eventsFD, "events"))}}
	_ = os.Unsetenv(proc.KeeperVariable) // the name is valid
	signalCtx, stopSignals := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stopSignals()
	requests := readRequests()
	stopOperation := func(error) {}
	for {
		var r request
		received := false
		select {
		case r, received = <-requests:
		case <-signalCtx.Done():
		}
		if !received {
			stopOperation(errors.New("crux has gone"))
			if vm := s.vm.Load(); vm != nil {
				vm.ClosePages()
			}
			return errors.Join(proc.Terminate(proc.Family{Root: os.Getpid(), Mark: mark}), context.Cause(signalCtx))
		}
		switch r.Op {
		case opStop:
			stopOperation(errors.New(r.Text))
		case opAnswer:
			if answer, open := s.answers.LoadAndDelete(r.ID); open {
				answer.(chan bool) <- r.Allowed
			}
		default:
			ctx, cancel := context.WithCancelCause(context.Background())
			stopOperation = cancel
			go func() { s.events.send(event{Result: s.handle(ctx, r)}) }()
		}
	}
}

// readRequests returns a channel of the parent's requests, which is closed when the parent has exited.
func readRequests() <-chan request {
	requests := make(chan request)
	go func() {
		defer close(requests)
		decoder := gob.NewDecoder(os.NewFile(requestsFD, "requests"))
		for {
			var r request
			if decoder.Decode(&r) != nil {
				return
			}
			requests <- r
		}
	}()
	return requests
}

// handle runs one operation. Every result carries the session's status, which is all that opStatus asks for.
func (s *server) handle(ctx context.Context, r request) *result {
	var out result
	var err error
	if r.Op == opLoad {
		s.vm.Store(luavm.New(r.Path, r.Settings, s))
	}
	vm := s.vm.Load()
	switch r.Op {
	case opLoad:
		err = vm.Load(ctx, r.Text)
	case opDescribe:
		out.JSON, err = vm.Describe()
	case opFingerprint:
		out.JSON, err = vm.Fingerprint(ctx)
	case opCall:
		out.JSON, err = vm.Call(ctx, r.Text, r.Context)
	case opOpen:
		err = vm.Open(ctx, r.Context)
	case opPrompt:
		var reply session.Reply
		reply, err = vm.Transact(ctx, r.Context, r.Text)
		out.Text = reply.Text
		out.Cut = reply.Cut
	case opClose:
		err = vm.Close(ctx, r.Context)
	}
	if r.Op == opCall || r.Op == opOpen && err != nil {
		vm.ClosePages() // the worker is about to be killed
	}
	if err != nil {
		out.Error = err.Error()
		out.Fault = errors.As(err, new(session.NoRetryError))
	}
	out.Conversation, out.Gone = vm.Status()
	out.Broken = vm.IsBroken()
	return &out
}

func (s *server) Show(update session.Update) { s.events.send(event{Update: &update}) }

func (s *server) Permit(ctx context.Context, request session.PermissionRequest) bool {
	id := int(s.lastQuestionID.Add(1))
	answer := make(chan bool, 1)
	s.answers.Store(id, answer)
	s.events.send(event{Question: &permissionQuestion{ID: id, Request: request}})
	select {
	case allowed := <-answer:
		return allowed
	case <-ctx.Done():
		s.events.send(event{Question: &permissionQuestion{ID: id, Withdrawn: true}})
		return false
	}
}
