package main

import "crux/pkg/types"

// want is what the adapter must read from a screen. The scene knows it from having driven the
// agent there. The type of the same name in plugins/internal/screentest explains the fields.
type want struct {
	state    types.State
	Idle     bool           `json:",omitempty"`
	Ending   types.Ending   `json:",omitempty"`
	Draft    string         `json:",omitempty"`
	Detail   string         `json:",omitempty"`
	Reply    string         `json:",omitempty"`
	WaitKeys []string       `json:",omitempty"`
	Request  *types.Request `json:",omitempty"`
}

var (
	ready        = want{state: types.StateReady, Idle: true}
	busy         = want{state: types.StateBusy}
	answered     = want{state: types.StateReady, Idle: true, Ending: types.EndAnswered}
	interrupted  = want{state: types.StateReady, Idle: true, Ending: types.EndInterrupted}
	failed       = want{state: types.StateError, Idle: true, Ending: types.EndFailed}
	unreachable  = want{state: types.StateError, Idle: true, Ending: types.EndUnreachable}
	limited      = want{state: types.StateRateLimited, Idle: true, Ending: types.EndLimited}
	stillLimited = want{state: types.StateRateLimited}
	blocked      = want{state: types.StateBlocked}
	shellMode    = want{state: types.StateReady}
	unknown      = want{state: types.StateUnknown}
)

func (w want) withDraft(text string) want {
	w.Draft = text
	return w
}

func (w want) withDetail(detail string) want {
	w.Detail = detail
	return w
}

func (w want) withReply(reply string) want {
	w.Reply = reply
	return w
}

// withRequest expects a request with the given text in its summary, and exactly these keys.
func (w want) withRequest(summary string, approve, deny []string) want {
	w.Request = &types.Request{Summary: summary, Approve: approve, Deny: deny}
	return w
}

// partial expects the request to be marked as not shown whole.
func (w want) partial() want {
	request := *w.Request
	request.Partial = true
	w.Request = &request
	return w
}

func (w want) withWaitKeys(keys ...string) want {
	w.WaitKeys = keys
	return w
}
