package main

import (
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/e2e/fakeagent/coder"
)

func (t *turn) runCoder(prompt string) (any, *sdk.RequestError) {
	agent := coder.Agent{
		Dir: coder.Dir(*night), Conversation: t.id, Folder: t.dir, HasTools: true,
		Say: func(line string) { t.say(line + "\n") },
		AwaitInterrupt: func() {
			if t.ctx.Err() != nil { // a turn is cancelled only once
				time.Sleep(time.Hour)
			}
			<-t.ctx.Done()
		},
	}
	err := agent.Turn(prompt)
	switch {
	case t.ctx.Err() != nil:
		return object{"stopReason": "cancelled"}, nil
	case err != nil:
		return nil, sdk.NewRequestError(-32603, err.Error(), nil)
	}
	return object{"stopReason": "end_turn"}, nil
}
