package acpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"crux/internal/api"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// callTimeout bounds the calls that must be made even though the turn is cancelled.
const callTimeout = 10 * time.Second

// Team talks to an agent or a role of a running team. Its agents cannot move, so a session
// must be about one of the places: the project's folder, and then their own.
func Team(client *api.Client, address string, teamDirs []string) Target {
	return func(_ context.Context, dir string, editor session.Client) (Conversation, error) {
		if err := checkTeamFolder(dir, teamDirs); err != nil {
			return nil, err
		}
		return &teamConversation{client: client, editor: editor, address: address}, nil
	}
}

type teamConversation struct {
	client  *api.Client
	editor  session.Client
	address string
	// lastAgent took the last message. It gets the next too, as only it knows the last.
	lastAgent string
}

func (m *teamConversation) Close() {}

func (m *teamConversation) Prompt(ctx context.Context, text string) (session.Reply, error) {
	sent, err := m.send(ctx, text)
	if err != nil {
		return session.Reply{}, err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { m.relayApprovals(watching, sent.Thread) })
	ended, err := m.await(ctx, sent.ID)
	stop()
	watcher.Wait()
	m.lastAgent = cmp.Or(ended.Agent, m.lastAgent)
	switch {
	case ctx.Err() != nil:
		m.cancel(context.WithoutCancel(ctx), sent.Thread)
		return session.Reply{}, ctx.Err()
	case err == nil && ended.Status != types.StatusDone:
		err = fmt.Errorf("%s %s: %s", ended.ID, ended.Status, cmp.Or(ended.Error, "see `crux messages`"))
	}
	return session.ReplyOf(ended.Reply), err
}

// send outlasts a cancel, since a message whose id is unknown could not be cancelled.
func (m *teamConversation) send(ctx context.Context, text string) (types.Message, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	team, err := api.Status.Do(ctx, m.client, api.StatusRequest{})
	if err != nil {
		return types.Message{}, err
	}
	request := types.SendRequest{To: m.address, Text: text, Key: rand.Text()}
	if slices.ContainsFunc(team.Agents, func(agent api.Agent) bool { return agent.Name == m.lastAgent }) {
		request.To = m.lastAgent
	}
	if err := request.Check(); err != nil {
		return types.Message{}, err
	}
	sent, err := api.Send.Persist(ctx, m.client, request)
	if err != nil {
		return types.Message{}, err
	}
	return sent[0], nil
}

// await waits for a message, and then for the agent's last word if it has handed on work.
func (m *teamConversation) await(ctx context.Context, id string) (types.Message, error) {
	request := api.WaitRequest{ID: id}
	for {
		result, err := api.Wait.Persist(ctx, m.client, request)
		switch {
		case err != nil:
			return types.Message{}, err
		case result.Needed != "":
			request.Known = result.Needed
			m.editor.Show(session.Update{Kind: session.Waiting, Text: result.Needed})
		case result.Message.Status.Open(): // it was retried just as it ended
		case result.Delegated && !request.Thread && result.Message.Status == types.StatusDone:
			request.Thread = true
			m.editor.Show(session.Update{Kind: session.Text, Text: result.Message.Reply})
			m.editor.Show(session.Update{Kind: session.Info, Text: result.Message.Agent + " has handed on work; waiting for that"})
		default:
			return result.Message, nil
		}
	}
}

func (m *teamConversation) openMessages(ctx context.Context, thread string) []types.Message {
	messages, _ := api.Messages.Do(ctx, m.client, types.MessageFilter{Thread: thread}) // with no supervisor, nothing can be done
	return slices.DeleteFunc(messages, func(message types.Message) bool { return !message.Status.Open() })
}

// cancel drops the message and the work that it has led to.
func (m *teamConversation) cancel(ctx context.Context, thread string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, message := range m.openMessages(ctx, thread) {
		_, _ = api.Cancel.Do(ctx, m.client, api.MessageRequest{ID: message.ID}) // it may just have ended
	}
}

// relayApprovals puts to the editor what agents ask while they work on the
// thread, and takes a question back once it is answered elsewhere.
func (m *teamConversation) relayApprovals(ctx context.Context, thread string) {
	var asking sync.WaitGroup
	defer asking.Wait()
	asked := map[string]context.CancelFunc{}
	for team := (api.Team{}); ; {
		var err error
		if team, err = api.Status.Persist(ctx, m.client, api.StatusRequest{After: team.Version}); err != nil {
			return
		}
		approvals, err := api.Approvals.Persist(ctx, m.client, api.None{})
		if err != nil {
			return
		}
		// An editor is asked once, so it is asked anew when an answer can reach the node.
		approvals = slices.DeleteFunc(approvals, func(approval api.Approval) bool { return approval.Away != "" })
		for id, withdraw := range asked {
			if !slices.ContainsFunc(approvals, func(approval api.Approval) bool { return approval.ID == id }) {
				withdraw()
				delete(asked, id)
			}
		}
		for _, approval := range approvals {
			if asked[approval.ID] == nil && slices.Contains(approval.Answers, "approve") && m.worksOn(ctx, approval.Agent, thread) {
				question, withdraw := context.WithCancel(ctx)
				asked[approval.ID] = withdraw
				asking.Go(func() { m.ask(question, approval) })
			}
		}
	}
}

func (m *teamConversation) worksOn(ctx context.Context, agent, thread string) bool {
	return slices.ContainsFunc(m.openMessages(ctx, thread), func(message types.Message) bool {
		return message.Agent == agent && message.Status != types.StatusQueued
	})
}

func (m *teamConversation) ask(ctx context.Context, approval api.Approval) {
	answer := api.Deny
	if m.editor.Permit(ctx, session.Request{Summary: approval.Agent + ": " + approval.Summary}) {
		answer = api.Approve
	}
	if _, err := answer.Do(ctx, m.client, api.MessageRequest{ID: approval.ID}); err != nil && ctx.Err() == nil {
		m.editor.Show(session.Update{Kind: session.Warning, Text: err.Error()})
	}
}
