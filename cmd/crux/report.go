package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/ui/format"
	"crux/internal/usage"
	"crux/pkg/types"
	"crux/supervisor"
)

// digest is what `crux report --json` prints.
type digest struct {
	// Since is null where nothing is left out, and Earlier counts the tasks that ended before it.
	Since   *time.Time `json:"since"`
	Earlier int        `json:"earlier"`
	Running bool       `json:"running"`

	Merged    []costedTask `json:"merged"`
	Failed    []costedTask `json:"failed"`
	Cancelled []costedTask `json:"cancelled"`
	Reverted  []costedTask `json:"reverted"`
	// Waiting holds the tasks that wait for a person, and Open the rest that have not ended.
	Waiting   []costedTask   `json:"waiting"`
	Open      []costedTask   `json:"open"`
	Approvals []api.Approval `json:"approvals"`
	Held      []heldAgent    `json:"held"`
	// Nodes holds those that are out of reach, and for which something waits.
	Nodes []api.Node `json:"nodes"`

	// Total is all that the team has used since then, also outside tasks.
	Total    api.Spending `json:"total"`
	Unpriced []string     `json:"unpriced"`
}

// costedTask has what a task has used in its whole life, and the command that moves it on.
type costedTask struct {
	types.Task
	Tokens  int64    `json:"tokens"`
	Cost    *float64 `json:"cost"`
	Command string   `json:"command"`
}

type heldAgent struct {
	Name    string      `json:"name"`
	State   types.State `json:"state"`
	Detail  string      `json:"detail"`
	Command string      `json:"command"`
}

func (a *app) reportCommand() *cobra.Command {
	span := timeoutFlag(24 * time.Hour)
	command := &cobra.Command{
		Use: "report", Args: cobra.NoArgs,
		Short:   "Tell what was merged, what failed, what waits for you and what it cost",
		Long:    "What is still open is always listed, however old. It also works with the team down.",
		Example: "  crux report\n  crux report --since 12h --json",
		RunE: func(command *cobra.Command, _ []string) error {
			var since time.Time
			if span > 0 {
				since = time.Now().Add(-time.Duration(span))
			}
			d, err := a.gather(command.Context(), since)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(d)
			}
			d.print()
			return nil
		},
	}
	command.Flags().Var(&span, "since", "look only this long back; 0 for no limit")
	return command
}

func (a *app) gather(ctx context.Context, since time.Time) (digest, error) {
	none := []costedTask{}
	d := digest{Merged: none, Failed: none, Cancelled: none, Reverted: none, Waiting: none, Open: none, Approvals: []api.Approval{}, Held: []heldAgent{}, Nodes: []api.Node{}}
	if !since.IsZero() {
		d.Since = &since
	}
	tasks, running, err := a.readTasks(ctx)
	if err != nil {
		return d, err
	}
	ever, everErr := a.readUsage(ctx, time.Time{})
	lately, latelyErr := a.readUsage(ctx, since)
	if err := cmp.Or(everErr, latelyErr); err != nil {
		return d, err
	}
	d.Running = running
	d.Total = lately.Total
	d.Unpriced = lately.Unpriced
	for _, task := range tasks {
		row := costedTask{Task: task, Command: task.NextCommand()}
		if i := slices.IndexFunc(ever.Threads, func(s api.Spending) bool { return s.Name == task.Thread }); i >= 0 && task.Thread != "" {
			row.Tokens = ever.Threads[i].Sum
			row.Cost = ever.Threads[i].Cost
		}
		d.file(row, since)
	}
	if !running {
		return d, a.gatherUnreached(&d)
	}
	return d, a.gatherAgents(ctx, &d)
}

func (a *app) gatherUnreached(d *digest) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	nodes, approvals, err := supervisor.Unreached(p)
	d.Nodes = append(d.Nodes, nodes...)
	d.Approvals = append(d.Approvals, approvals...)
	return err
}

func (d *digest) file(row costedTask, since time.Time) {
	switch {
	case row.Status.Ended() && row.Updated.Before(since):
		d.Earlier++
	case row.Status == types.TaskMerged:
		d.Merged = append(d.Merged, row)
	case row.Status == types.TaskFailed:
		d.Failed = append(d.Failed, row)
	case row.Status == types.TaskCancelled:
		d.Cancelled = append(d.Cancelled, row)
	case row.Status == types.TaskReverted:
		d.Reverted = append(d.Reverted, row)
	case row.NeedsPerson || row.Stranded:
		row.Command = cmp.Or(row.Command, "crux task show "+types.ShellWord(row.ID))
		d.Waiting = append(d.Waiting, row)
	default:
		d.Open = append(d.Open, row)
	}
}

func (a *app) gatherAgents(ctx context.Context, d *digest) error {
	team, err := call(ctx, a, api.Status, api.StatusRequest{})
	if err != nil {
		return err
	}
	approvals, err := call(ctx, a, api.Approvals, api.None{})
	d.Approvals = append(d.Approvals, approvals...)
	for _, node := range team.Nodes {
		if node.Messages+node.Requests > 0 {
			d.Nodes = append(d.Nodes, node)
		}
	}
	for _, agent := range team.Agents {
		asks := slices.ContainsFunc(approvals, func(approval api.Approval) bool { return approval.Agent == agent.Name })
		if agent.NeedsPerson && agent.WaitsFor != nil && (!asks || agent.Paused) {
			d.Held = append(d.Held, heldAgent{agent.Name, agent.State, agent.Detail, agent.WaitsFor.Command})
		}
	}
	return err
}

// readUsage asks the supervisor or, with the team down, reads the store.
func (a *app) readUsage(ctx context.Context, since time.Time) (api.Usage, error) {
	client, err := a.client()
	if err != nil {
		return api.Usage{}, err
	}
	if spent, err := api.Spent.Do(ctx, client, api.UsageRequest{Since: since}); !errors.Is(err, api.ErrNoSupervisor) {
		return spent, err
	}
	var prices usage.Prices
	if cfg, err := a.appliedConfig(); err == nil { // without it, the tokens are still worth telling
		prices = cfg.Prices
	}
	var uses []store.Use
	err = store.Look(client.Project.State(store.File), func(s *store.Store) (err error) {
		uses, err = s.Uses(since)
		return err
	})
	return prices.Report(uses), err
}

func (d digest) print() {
	heading := func(colour, title string, n int) {
		if n > 0 {
			fmt.Printf("%s (%d)\n", colorize(colour, title), n)
		}
	}
	tasks := func(colour, title string, rows []costedTask) {
		heading(colour, title, len(rows))
		for _, row := range rows {
			row.print()
		}
	}
	tasks(green, "Merged", d.Merged)
	tasks(red, "Failed", d.Failed)
	tasks(red, "Reverted", d.Reverted)
	tasks(dim, "Cancelled", d.Cancelled)
	tasks(yellow, "Open", d.Open)
	waiting := len(d.Waiting) + len(d.Approvals) + len(d.Held)
	heading(magenta, "Waiting for you", waiting)
	for _, row := range d.Waiting {
		row.print()
	}
	for _, approval := range d.Approvals {
		var answers []string
		for _, answer := range approval.Answers {
			answers = append(answers, "crux "+answer+" "+approval.ID)
		}
		detail := ""
		if approval.Away != "" {
			detail = "it can be answered once node " + approval.Away + " is back"
		}
		printDigestLine(approval.Agent, "asks: "+format.OneLine(approval.Summary, len(approval.Summary)), detail, cmp.Or(strings.Join(answers, "  or  "), "crux attach "+types.ShellWord(approval.Agent)))
	}
	for _, agent := range d.Held {
		printDigestLine(agent.Name, "is "+string(agent.State), agent.Detail, agent.Command)
	}
	heading(yellow, "Waiting for a node", len(d.Nodes))
	for _, node := range d.Nodes {
		printDigestLine(node.Name, "is "+string(node.State), node.Detail, "")
	}
	if len(d.Nodes)+len(d.Merged)+len(d.Failed)+len(d.Cancelled)+len(d.Reverted)+len(d.Open)+waiting == 0 {
		fmt.Println("No task has ended, and nothing waits for you.")
	}
	period := "in all"
	if d.Since != nil {
		period = "since " + d.Since.Local().Format("2006-01-02 15:04")
	}
	fmt.Printf("\nUsed %s: %s.\n", period, describeSpending(d.Total.Sum, d.Total.Cost))
	if len(d.Unpriced) > 0 {
		printLine("No cost is counted for %s; add `prices` to the team file.", strings.Join(d.Unpriced, ", "))
	}
	if d.Earlier > 0 {
		printLine("%s ended before that; --since 0 lists all.", format.Count(d.Earlier, "task"))
	}
	if !d.Running {
		printLine("The team is not running; `crux up` starts it.")
	}
}

func (t costedTask) print() {
	var facts []string
	switch {
	case t.Status == types.TaskMerged:
		facts = append(facts, fmt.Sprintf("%.10s", t.Commit))
	case !t.Status.Ended():
		facts = append(facts, format.TaskStatus(t.Task))
	}
	if t.Agent != "" {
		facts = append(facts, t.Agent)
	}
	if t.Tokens > 0 {
		facts = append(facts, describeSpending(t.Tokens, t.Cost))
	}
	what := format.OneLine(t.Text, 60)
	if len(facts) > 0 {
		what += "  " + colorize(dim, types.Printable("("+strings.Join(facts, ", ")+")"))
	}
	if len(t.LeftOut) > 0 {
		what += "\n      left out: " + types.Printable(describeLeftOut(t.Task))
	}
	printDigestLine(t.ID, what, t.Detail, t.Command)
}

func printDigestLine(name, what, detail, command string) {
	fmt.Println(" ", colorize(bold, types.Printable(name))+"  "+what)
	detail = format.OneLine(detail, 300)
	if detail != "" {
		fmt.Println("     ", detail)
	}
	if command != "" {
		fmt.Println("     ", colorize(cyan, "$ "+types.Printable(command)))
	}
}

func describeSpending(tokens int64, cost *float64) string {
	if cost == nil {
		return format.Count(int(tokens), "token")
	}
	return fmt.Sprintf("%s, cost %.4f", format.Count(int(tokens), "token"), *cost)
}
