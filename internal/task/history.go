package task

import (
	"crux/internal/api"
	"crux/internal/project"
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
	in := story.Input{Task: t.Task, Gates: gatelog.List(gatelog.Folder(p, t.ID), t.Created), Risks: ExplainRisks(t)}
	var err error
	if in.Messages, err = readMessages(s, t.Thread, isBrief); err != nil {
		return api.TaskHistory{}, err
	}
	if in.Events, err = s.TaskEvents(t.ID, in.Messages); err != nil {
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
	history.Messages = in.Messages
	history.Gates = in.Gates
	history.Events = []types.Event{}
	for _, event := range in.Events {
		if event.Kind == types.EventTask || event.Kind == types.EventRemedy {
			history.Events = append(history.Events, event)
		}
	}
	return history, nil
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
