package task

import (
	"os"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/store"
	"crux/internal/task/gatelog"
	"crux/internal/task/story"
	"crux/internal/usage"
	"crux/pkg/types"
)

// briefMessageLength is more than a story shows of a message.
const briefMessageLength = 3000

// ReadHistory returns a task's story and, unless isBrief, what that is made of. See api.HistoryRequest.
func ReadHistory(p project.Project, s *store.Store, t store.Task, prices usage.Prices, isBrief bool) (api.TaskHistory, error) {
	messages, err := readMessages(s, t.Thread, isBrief)
	if err != nil {
		return api.TaskHistory{}, err
	}
	in := maskedInput(t.Task, messages)
	in.Gates = gatelog.List(gatelog.Folder(p, t.ID), t.Created)
	in.Risks = ExplainRisks(t)
	if in.Events, err = s.TaskEvents(t.ID, messages); err != nil {
		return api.TaskHistory{}, err
	}
	uses, err := s.ThreadUsage(t.Thread)
	if err != nil {
		return api.TaskHistory{}, err
	}
	in.Usage = prices.Report(uses)
	in.TurnUsage = prices.ByMessage(uses)

	history := api.TaskHistory{Task: t.Task, Story: story.Build(in)}
	if isBrief {
		history.Story = story.Fold(history.Story)
		return history, nil
	}
	history.Messages = messages
	history.Gates = in.Gates
	history.Events = []types.Event{}
	for _, event := range in.Events {
		if event.Kind == types.EventTask || event.Kind == types.EventRemedy {
			history.Events = append(history.Events, event)
		}
	}
	return history, nil
}

// maskedInput masks the secrets in a task's text and its messages, which unlike events are stored as they were sent.
func maskedInput(t types.Task, messages []types.Message) story.Input {
	environ := os.Environ()
	t.Text = redact.Command(t.Text, environ)
	t.OriginalText = redact.Command(t.OriginalText, environ)
	in := story.Input{Task: t}
	for _, m := range messages {
		m.Text = redact.Command(types.Truncate(m.Text, briefMessageLength), environ)
		m.Reply = redact.Command(types.Truncate(m.Reply, briefMessageLength), environ)
		in.Messages = append(in.Messages, m)
	}
	return in
}

func readMessages(s *store.Store, thread string, isBrief bool) ([]types.Message, error) {
	messages := []types.Message{}
	if thread == "" {
		return messages, nil
	}
	filter := types.MessageFilter{Thread: thread}
	if isBrief {
		filter.TruncateAt = briefMessageLength
	}
	stored, err := s.Messages(filter)
	for _, m := range stored {
		messages = append(messages, m.Message)
	}
	return messages, err
}

// ReadGateLogs returns one run of a task's gates with its log. If number is 0, it lists all runs.
func ReadGateLogs(p project.Project, t types.Task, number int) (api.GateRuns, error) {
	folder := gatelog.Folder(p, t.ID)
	if number == 0 {
		return api.GateRuns{ID: t.ID, Gates: gatelog.List(folder, t.Created)}, nil
	}
	run, err := gatelog.Read(folder, t.Created, number)
	return api.GateRuns{ID: t.ID, Gates: []types.GateRun{run}}, err
}
