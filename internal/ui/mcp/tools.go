package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// maxListed is how many decisions, ended tasks or awaited messages a list shows.
const maxListed = 50

type tools struct {
	client *api.Client
	pager  *pager
}

func (t tools) team(ctx context.Context, in pageInput) (string, error) {
	return t.pager.page(toolCall{tool: "team"}, in.Offset, func() (string, error) { return t.describeTeam(ctx) })
}

func (t tools) describeTeam(ctx context.Context) (string, error) {
	team, err := api.Status.DoWithRetry(ctx, t.client, api.StatusRequest{})
	if err != nil {
		return "", err
	}
	var lines []string
	for _, agent := range team.Agents {
		line := fmt.Sprintf("- %s: role %s, plugin %s, %s, %d queued", agent.Name, agent.Role, agent.Plugin, agent.State, agent.Queued)
		if agent.Worktree {
			line += ", takes tasks"
		}
		if agent.Node != "" {
			line += ", on node " + agent.Node
		}
		lines = append(lines, line)
	}
	if len(team.Nodes) > 0 {
		lines = append(lines, "", "Nodes are other machines, with files of their own. Messages to their agents wait unless they are online:")
	}
	for _, node := range team.Nodes {
		line := fmt.Sprintf("- %s: %s", node.Name, node.State)
		if node.Version != "" {
			line += fmt.Sprintf(", crux %.40q", node.Version) // quoted, since the node supplies it
		}
		lines = append(lines, line+", agents: "+cmp.Or(strings.Join(node.Agents, ", "), "none"))
	}
	work, err := api.CurrentWork.DoWithRetry(ctx, t.client, api.None{})
	return "The team:\n" + strings.Join(lines, "\n") + "\n\n" + DescribeWork(work), err
}

type sendInput struct {
	To       string `json:"to" jsonschema:"An agent's name, or a role for its first free member. @ROLE and @all give each member a copy."`
	Text     string `json:"text" jsonschema:"The whole message. The teammate sees nothing of your conversation."`
	Wait     bool   `json:"wait,omitempty" jsonschema:"Wait for the reply, for up to 50 seconds."`
	Type     string `json:"type,omitempty" jsonschema:"task (the default) asks for a reply. status, decision, error and ack only inform."`
	Priority string `json:"priority,omitempty" jsonschema:"low, normal (the default), high or critical."`
}

func (t tools) send(ctx context.Context, in sendInput) (string, error) {
	request := types.SendRequest{
		To: in.To, Text: in.Text, Type: types.MessageType(in.Type), Priority: types.Priority(in.Priority), Key: rand.Text(),
	}
	if err := request.Check(); err != nil {
		return "", err
	}
	sent, err := api.Send.DoWithRetry(ctx, t.client, request)
	if err != nil {
		return "", err
	}
	var ids, lines []string
	for _, m := range sent {
		ids = append(ids, m.ID)
		lines = append(lines, fmt.Sprintf("Sent %s to %s.", m.ID, cmp.Or(m.Agent, m.To)))
	}
	return t.pager.page(waitCall(ids), 0, func() (string, error) {
		if in.Wait {
			return t.awaitReplies(ctx, ids...)
		}
		return strings.Join(lines, "\n"), nil
	})
}

func waitCall(ids []string) toolCall {
	return toolCall{"wait", map[string]any{"id": strings.Join(ids, ",")}}
}

type waitInput struct {
	ID      string `json:"id" jsonschema:"The id that send gave, such as m12, or several with commas between them."`
	Seconds int    `json:"seconds,omitempty" jsonschema:"How long to wait: 50 at most, which is the default."`
	pageInput
}

func (t tools) wait(ctx context.Context, in waitInput) (string, error) {
	if in.Seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(time.Duration(in.Seconds), 60)*time.Second)
		defer cancel()
	}
	ids := strings.Split(strings.ReplaceAll(in.ID, " ", ""), ",")
	if slices.Contains(ids, "") {
		return "", errors.New("id is empty; give the id that send gave, such as m12")
	}
	return t.pager.page(waitCall(ids), in.Offset, func() (string, error) { return t.awaitReplies(ctx, ids...) })
}

// awaitReplies waits for messages to end, and returns their replies. It marks the replies as taken only at the
// end, so if the agent cancels the call, they still reach it as messages.
func (t tools) awaitReplies(ctx context.Context, ids ...string) (string, error) {
	defer t.client.MarkWaiting()()
	ended := make([]types.Message, len(ids))
	failures := make([]error, len(ids))
	for i, id := range ids {
		var result api.WaitResult
		// A message that was retried just as it ended is open again.
		for failures[i] == nil && (result.Message.ID == "" || result.Message.Status.IsOpen()) {
			result, failures[i] = api.Wait.DoWithRetry(ctx, t.client, api.WaitRequest{ID: id})
		}
		ended[i] = result.Message
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", ctx.Err()
	}
	var parts []string
	for i, m := range ended {
		err := failures[i]
		if err == nil {
			err = t.client.CollectReply(ctx, m)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			parts = append(parts, api.StillWorking(ids[i]))
		case err != nil && len(ids) == 1:
			return "", err
		case err != nil:
			parts = append(parts, err.Error())
		case m.Status == types.StatusDone:
			parts = append(parts, fmt.Sprintf("%s's reply to %s:\n%s", m.Agent, m.ID, m.Reply))
		default:
			parts = append(parts, fmt.Sprintf("%s got no reply. It ended as %s. %s", m.ID, m.Status, m.Error))
		}
	}
	return strings.Join(parts, "\n\n"), nil
}

type threadInput struct {
	ID string `json:"id,omitempty" jsonschema:"The id of any message in the thread. Leave it out for the thread of your current turn."`
	pageInput
}

func (t tools) thread(ctx context.Context, in threadInput) (string, error) {
	if in.ID == "" {
		work, err := api.CurrentWork.DoWithRetry(ctx, t.client, api.None{})
		if err != nil || work.Current == nil {
			return "This turn belongs to no thread; give a message's id.", err
		}
		in.ID = work.Current.ID
	}
	return t.pager.page(toolCall{"thread", map[string]any{"id": in.ID}}, in.Offset, func() (string, error) {
		messages, err := api.Messages.DoWithRetry(ctx, t.client, types.MessageFilter{Thread: in.ID})
		return cmp.Or(describeMessages(messages), "No message has the id "+in.ID+"."), err
	})
}

type decisionInput struct {
	Text string `json:"text" jsonschema:"What was decided, and why."`
}

func (t tools) recordDecision(ctx context.Context, in decisionInput) (string, error) {
	m, err := api.RecordDecision.DoWithRetry(ctx, t.client, types.SendRequest{Text: in.Text, Key: rand.Text()})
	return "Recorded as " + m.ID + ".", err
}

type searchInput struct {
	Query string `json:"query,omitempty" jsonschema:"Words that must all occur. Leave it out for the latest decisions."`
	pageInput
}

func (t tools) searchDecisions(ctx context.Context, in searchInput) (string, error) {
	return t.pager.page(toolCall{"search_decisions", map[string]any{"query": in.Query}}, in.Offset, func() (string, error) {
		filter := types.MessageFilter{Type: string(types.TypeDecision), Search: in.Query, Last: maxListed + 1}
		messages, err := api.Messages.DoWithRetry(ctx, t.client, filter)
		if len(messages) > maxListed {
			return fmt.Sprintf("Only the newest %d are shown.\n\n%s", maxListed, describeMessages(messages[1:])), err
		}
		return cmp.Or(describeMessages(messages), "No decision matches."), err
	})
}

func describeMessages(messages []types.Message) string {
	var parts []string
	for _, m := range messages {
		part := fmt.Sprintf("%s from %s to %s, %s:\n%s", m.ID, m.From, cmp.Or(m.Agent, m.To), m.Status, m.Text)
		if answer := cmp.Or(m.Reply, m.Error); answer != "" {
			part += "\nReply:\n" + answer
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n\n")
}
