// Package mcp is the MCP server that crux gives to each agent, so that agents can work with each other.
// It is a client of the supervisor like any other.
//
// server.go declares every tool, tools.go and tasks.go implement them, and pager.go splits long results.
package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"crux/internal/api"
)

// Serve speaks MCP on standard input and output until they close. With a nil client it offers no tools, as an
// agent that crux did not start has no team. The agent shows instructions to its model. onListTools is called
// whenever the agent asks for the tools.
func Serve(ctx context.Context, client *api.Client, version, instructions string, onListTools func()) error {
	server := newServer(client, version, instructions)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				defer onListTools()
			}
			return next(ctx, method, request)
		}
	})
	return server.Run(ctx, &sdk.StdioTransport{})
}

func newServer(client *api.Client, version, instructions string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "crux", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	if client == nil {
		return server
	}
	t := tools{client, new(pager)}
	addTool(server, "team", true, "List the agents of your team with their roles and states, and your own open work.", t.team)
	addTool(server, "send", false, "Send a message to a teammate. Its reply is this tool's result if you set wait; "+
		"otherwise get it with the wait tool, or end your turn and it comes as a message.", t.send)
	addTool(server, "wait", true, "Wait for the reply to a message that you sent. If it says that the teammate is still working, "+
		"wait again, or end your turn and the reply comes as a message.", t.wait)
	addTool(server, "thread", true, "Read a chain of messages with their replies, oldest first.", t.thread)
	addTool(server, "record_decision", false, "Record a decision, with its reason, for the whole team to find later. "+
		"It interrupts nobody.", t.recordDecision)
	addTool(server, "search_decisions", true, "Search the decisions that the team has recorded.", t.searchDecisions)
	addTool(server, "add_tasks", false, "Give out changes to the code as tasks. Each is done on a git branch of its own, "+
		"checked, and merged into the base branch. Those that do not wait for each other run at once. "+
		"If you are working on a task, they are its parts: what comes after it waits for them.", t.addTasks)
	addTool(server, "tasks", true, "List the tasks with their statuses, or show one in full. It can first wait for them.", t.tasks)
	addTool(server, "task_diff", true, "Read what a merge of a task would take, as a diff. "+
		"Until it has passed, that includes its uncommitted files.", t.taskDiff)
	addTool(server, "task_log", true, "Read the whole logs of a task's gates, set-up and commit hooks, "+
		"the newest failed run first, and then its story: turns, tool calls, changed files, reviews and risks.", t.taskLog)
	addTool(server, "retry_task", false, "Answer the question of a task that you added, "+
		"or go on with one that failed or was cancelled.", t.retryTask)
	addTool(server, "edit_task", false, "Change the text, the dependencies or the options of a task that you added. "+
		"An agent that has started on it is told the new text.", t.editTask)
	addTool(server, "close_task", false, "Close a task that you added as not needed, with no change, "+
		"so that what comes after it goes on.", t.closeTask)
	addTool(server, "cancel_task", false, "Stop a task that you added. Its branch is kept.", t.cancelTask)
	addTool(server, "report_task", false, "Report on the task that crux gave you to do or to review. "+
		"Call it last, before you end your turn. "+
		"With done, give a commit_message in the repository's style, as in `git log`.", t.reportTask)
	return server
}

// addTool registers a tool that answers in text. A call times out before the agent's own limit on it does.
func addTool[In any](server *sdk.Server, name string, readOnly bool, description string,
	handler func(context.Context, In) (string, error),
) {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // as AddTool would: the types are fixed
	}
	dropNull(schema)
	isDestructive := slices.Contains([]string{"edit_task", "close_task", "cancel_task"}, name)
	tool := &sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: &sdk.ToolAnnotations{
		// To MCP, a tool that does more than add is destructive.
		ReadOnlyHint: readOnly, DestructiveHint: new(isDestructive), OpenWorldHint: new(false),
	}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		ctx, cancel := context.WithTimeout(ctx, api.AgentWaitTimeout)
		defer cancel()
		text, err := handler(ctx, in)
		if err != nil && ctx.Err() != nil {
			return nil, nil, fmt.Errorf("crux did not answer in time, so this may not have taken effect; check with the team tool: %w", err)
		}
		if err != nil {
			return nil, nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
}

// dropNull leaves each value one type. OpenCode turns the SDK's
// ["null", "array"] into a schema for which Gemini's API refuses every request.
func dropNull(schema *jsonschema.Schema) {
	if schema.Items != nil {
		schema.Type = "array"
		schema.Types = nil
		dropNull(schema.Items)
	} else if len(schema.Types) > 0 { // a pointer
		schema.Type = schema.Types[len(schema.Types)-1]
		schema.Types = nil
	}
	for _, property := range schema.Properties {
		dropNull(property)
	}
}
