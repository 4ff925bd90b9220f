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

// callTimeout limits the calls that must be made even though the turn is cancelled.
const callTimeout = 10 * time.Second

// Team talks to an agent or a role of a running team. The agents cannot change folders, so a session's folder must
// belong to one of teamDirs: the project's folder, followed by the agents' own.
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
	// lastAgent took the previous message. It gets the next one too, since only it has the conversation so far.
	lastAgent string
}

func (c *teamConversation) Close() {}

func (c *teamConversation) Prompt(ctx context.Context, text string) (session.Reply, error) {
	sent, err := c.send(ctx, text)
	if err != nil {
		return session.Reply{}, err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { c.relayApprovals(watching, sent.Thread) })
	ended, err := c.await(ctx, sent.ID)
	stop()
	watcher.Wait()
	c.lastAgent = cmp.Or(ended.Agent, c.lastAgent)
	switch {
	case ctx.Err() != nil:
		c.cancel(context.WithoutCancel(ctx), sent.Thread)
		return session.Reply{}, ctx.Err()
	case err == nil && ended.Status != types.StatusDone:
		err = fmt.Errorf("%s %s: %s", ended.ID, ended.Status, cmp.Or(ended.Error, "see `crux messages`"))
	}
	return session.ParseReply(ended.Reply), err
}

// send ignores a cancel of ctx, since the caller needs the message's id to cancel it.
func (c *teamConversation) send(ctx context.Context, text string) (types.Message, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	team, err := api.Status.Do(ctx, c.client, api.StatusRequest{})
	if err != nil {
		return types.Message{}, err
	}
	request := types.SendRequest{To: c.address, Text: text, Key: rand.Text()}
	if slices.ContainsFunc(team.Agents, func(agent api.Agent) bool { return agent.Name == c.lastAgent }) {
		request.To = c.lastAgent
	}
	if err := request.Check(); err != nil {
		return types.Message{}, err
	}
	sent, err := api.Send.DoWithRetry(ctx, c.client, request)
	if err != nil {
		return types.Message{}, err
	}
	return sent[0], nil
}

// await waits for a message to end. If its agent has delegated work, it also waits for that agent's final reply.
func (c *teamConversation) await(ctx context.Context, id string) (types.Message, error) {
	request := api.WaitRequest{ID: id}
	for {
		result, err := api.Wait.DoWithRetry(ctx, c.client, request)
		switch {
		case err != nil:
			return types.Message{}, err
		case result.Needed != "":
			request.Known = result.Needed
			c.editor.Show(session.Update{Kind: session.Waiting, Text: result.Needed})
		case result.Message.Status.IsOpen(): // it was retried just as it ended
		case result.Delegated && !request.Thread && result.Message.Status == types.StatusDone:
			request.Thread = true
			c.editor.Show(session.Update{Kind: session.Text, Text: result.Message.Reply})
			c.editor.Show(session.Update{Kind: session.Info, Text: result.Message.Agent + " has handed on work; waiting for that"})
		default:
			return result.Message, nil
		}
	}
}

func (c *teamConversation) openMessages(ctx context.Context, thread string) []types.Message {
	messages, _ := api.Messages.Do(ctx, c.client, types.MessageFilter{Thread: thread}) // with no supervisor, nothing can be done
	return slices.DeleteFunc(messages, func(message types.Message) bool { return !message.Status.IsOpen() })
}

// cancel cancels a thread's open messages: the prompt, and the work that it has led to.
func (c *teamConversation) cancel(ctx context.Context, thread string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, message := range c.openMessages(ctx, thread) {
		_, _ = api.Cancel.Do(ctx, c.client, api.MessageRequest{ID: message.ID}) // it may just have ended
	}
}

// relayApprovals passes to the editor the requests that agents make while they work on the thread. It withdraws a
// request once that is answered elsewhere.
func (c *teamConversation) relayApprovals(ctx context.Context, thread string) {
	var asking sync.WaitGroup
	defer asking.Wait()
	asked := map[string]context.CancelFunc{}
	var version uint64
	for {
		team, err := api.Status.DoWithRetry(ctx, c.client, api.StatusRequest{After: version})
		if err != nil {
			return
		}
		version = team.Version
		approvals, err := api.Approvals.DoWithRetry(ctx, c.client, api.None{})
		if err != nil {
			return
		}
		// A request from an offline node cannot be answered. It is withdrawn, and asked again when the node is back.
		approvals = slices.DeleteFunc(approvals, func(approval api.Approval) bool { return approval.OfflineNode != "" })
		for id, withdraw := range asked {
			if !slices.ContainsFunc(approvals, func(approval api.Approval) bool { return approval.ID == id }) {
				withdraw()
				delete(asked, id)
			}
		}
		for _, approval := range approvals {
			if asked[approval.ID] == nil && slices.Contains(approval.Answers, "approve") && c.worksOn(ctx, approval.Agent, thread) {
				question, withdraw := context.WithCancel(ctx)
				asked[approval.ID] = withdraw
				asking.Go(func() { c.ask(question, approval) })
			}
		}
	}
}

func (c *teamConversation) worksOn(ctx context.Context, agent, thread string) bool {
	return slices.ContainsFunc(c.openMessages(ctx, thread), func(message types.Message) bool {
		return message.Agent == agent && message.Status != types.StatusQueued
	})
}

func (c *teamConversation) ask(ctx context.Context, approval api.Approval) {
	answer := api.Deny
	if c.editor.Permit(ctx, session.PermissionRequest{Summary: approval.Agent + ": " + approval.Summary}) {
		answer = api.Approve
	}
	if _, err := answer.Do(ctx, c.client, api.MessageRequest{ID: approval.ID}); err != nil && ctx.Err() == nil {
		c.editor.Show(session.Update{Kind: session.Warning, Text: err.Error()})
	}
}
