package supervisor

import (
	"log"
	"time"

	"crux/internal/notify"
	"crux/pkg/types"
)

const (
	// maxNotices is how many notices `crux status` shows.
	maxNotices = 5
	// idleDelay keeps the gaps between a script's messages from counting as idle.
	idleDelay = 2 * time.Second
)

// notify stages a notice, which is announced once it is stored.
func (s *supervisor) notify(cause types.NoticeCause, agent, text string) {
	s.router.Log(types.Event{Kind: types.EventNotice, Cause: cause, Agent: agent, Detail: text})
}

// logWithRetry stages an event, and stages it again if the commit fails. It is for
// events that do not come from a step with retry.
func (s *supervisor) logWithRetry(event types.Event) {
	s.router.Log(event)
	s.unsaved = append(s.unsaved, step{stage: func() { s.router.Log(event) }, retry: true})
}

// announce shows a stored notice in the status, the log and the user's notifications.
func (s *supervisor) announce(notice types.Event) {
	text := notice.Detail
	if notice.Agent != "" {
		text = notice.Agent + ": " + text
	}
	// Status shows the other causes in the agent's own row, for as long as they last.
	if notice.Cause == types.CauseLoop || notice.Cause == types.CauseOther {
		s.notices = append(s.notices[max(len(s.notices)-maxNotices+1, 0):], notice)
	}
	log.Print(text)
	if !s.isStopping {
		s.notifier.Send(s.config.Notify, s.config.Root, s.environ, notify.Notice{
			Project: s.config.Project.Name, Time: notice.Time, Cause: notice.Cause, Agent: notice.Agent, Text: text,
		})
	}
}

// checkIdle keeps the machine awake while there is work, and sends a notice once there is none left.
func (s *supervisor) checkIdle() {
	switch {
	case s.router.IsUnfinished("") || s.tasks.board.IsBusy():
		s.isWorking = true
		s.idleAt = time.Time{}
	case s.isWorking && s.idleAt.IsZero():
		s.idleAt = time.Now().Add(idleDelay)
	case s.isWorking && !time.Now().Before(s.idleAt):
		s.isWorking = false
		s.idleAt = time.Time{}
		const detail = "the team is idle: no message is queued or running"
		s.logWithRetry(types.Event{Kind: types.EventNotice, Cause: types.CauseIdle, Detail: detail})
	}
	s.awake.Set(s.isWorking && s.config.KeepAwake)
}
