package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/report"
	"crux/internal/ui/format"
	"crux/internal/usage"
	"crux/pkg/types"
	"crux/supervisor"
)

const maxReportDetail = 300

func (a *app) reportCommand() *cobra.Command {
	period := timeoutFlag(24 * time.Hour)
	command := &cobra.Command{
		Use: "report", Args: cobra.NoArgs,
		Short:   "Show what is risky, what was merged or proposed, what failed, what waits for you and what it cost",
		Long:    "Open tasks are always listed, however old they are. The team need not be running.",
		Example: "  crux report\n  crux report --since 12h --json",
		RunE: func(command *cobra.Command, _ []string) error {
			input, err := a.readReportInput(command.Context(), period.ago())
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(report.Build(input))
			}
			printReport(report.Build(input))
			return nil
		},
	}
	command.Flags().Var(&period, "since", "look only this long back; 0 for no limit")
	return command
}

func (a *app) readReportInput(ctx context.Context, since time.Time) (in report.Input, err error) {
	in.Since = since
	if in.Tasks, in.IsRunning, err = a.readTasks(ctx); err != nil {
		return in, err
	}
	if in.TotalUsage, err = a.readUsage(ctx, time.Time{}); err != nil {
		return in, err
	}
	if in.PeriodUsage, err = a.readUsage(ctx, since); err != nil {
		return in, err
	}
	p, err := a.project()
	if err != nil {
		return in, err
	}
	err = store.WithReadOnly(p.State(store.File), func(s *store.Store) (err error) {
		in.Remedies, err = s.Remedies(since)
		return err
	})
	if err != nil {
		return in, err
	}
	if in.Stored, err = task.ReadStored(p); err != nil {
		return in, err
	}
	if !in.IsRunning {
		in.Nodes, in.Approvals, err = supervisor.OfflineNodes(p)
		return in, err
	}
	team, err := call(ctx, a, api.Status, api.StatusRequest{})
	if err != nil {
		return in, err
	}
	in.Agents = team.Agents
	in.Nodes = team.Nodes
	in.Approvals, err = call(ctx, a, api.Approvals, api.None{})
	return in, err
}

func (a *app) readUsage(ctx context.Context, since time.Time) (api.Usage, error) {
	return callOrRead(ctx, a, api.QueryUsage, api.UsageRequest{Since: since}, func(p project.Project) (api.Usage, error) {
		var entries []store.UsageEntry
		err := store.WithReadOnly(p.State(store.File), func(s *store.Store) (err error) {
			entries, err = s.Usage(since)
			return err
		})
		return a.appliedPrices().Report(entries), err
	})
}

// appliedPrices returns nil if the team file cannot be read, as tokens are worth showing even without prices.
func (a *app) appliedPrices() usage.Prices {
	cfg, err := a.appliedConfig()
	if err != nil {
		return nil
	}
	return cfg.Prices
}

func printReport(r report.Report) {
	printTasks := func(colour, title string, tasks []report.Task) {
		printReportHeading(colour, title, len(tasks))
		for _, task := range tasks {
			printReportTask(task)
		}
	}
	printReportHeading(yellow, "Risky", len(r.Risky))
	for _, task := range r.Risky {
		printRiskyTask(task)
	}
	printTasks(green, "Merged", r.Merged)
	printTasks(green, "Proposed", r.Proposed)
	printTasks(red, "Failed", r.Failed)
	printTasks(red, "Reverted", r.Reverted)
	printTasks(dim, "Cancelled", r.Cancelled)
	printTasks(yellow, "Open", r.Open)

	printReportHeading(magenta, "Waiting for you", r.WaitingForPerson())
	for _, task := range r.Waiting {
		printReportTask(task)
	}
	for _, approval := range r.Approvals {
		printReportApproval(approval)
	}
	for _, agent := range r.Held {
		printReportEntry(agent.Name, "("+string(agent.State)+")", format.AgentDetail(agent.Detail, agent.WaitsFor), agent.Command)
	}

	printReportHeading(yellow, "Waiting for a node", len(r.Nodes))
	for _, node := range r.Nodes {
		printReportEntry(node.Name, "is "+string(node.State), node.Detail, "")
	}
	if r.IsEmpty() {
		fmt.Println("No task has ended, and nothing waits for you.")
	}
	printReportRemedies(r.Remedies)
	printReportFooter(r)
}

func printReportRemedies(remedies []report.Remedies) {
	total := 0
	for _, sum := range remedies {
		total += sum.Count
	}
	printReportHeading(cyan, "Remedies", total)
	for _, sum := range remedies {
		line := fmt.Sprintf("%3d  %s", sum.Count, sum.Label())
		subjects := sum.Tasks
		if len(subjects) == 0 {
			subjects = sum.Agents
		}
		if len(subjects) > 0 {
			line += "  " + colorize(dim, "("+format.OneLine(strings.Join(subjects, ", "), 60)+")")
		}
		fmt.Println(line)
	}
}

func printReportHeading(colour, title string, count int) {
	if count > 0 {
		fmt.Printf("%s (%d)\n", colorize(colour, title), count)
	}
}

// printRiskyTask says what each risk is. The gates' output is left to the task's log.
func printRiskyTask(task report.Task) {
	summary := format.OneLine(format.TaskTitle(task.Task), 60) + "  " + colorize(dim, "("+format.TaskStatus(task.Task)+")")
	for _, note := range task.RiskNotes {
		summary += "\n      " + colorize(yellow, "risk: "+string(note.Risk)) + ": " + note.Text
		for _, line := range note.Facts {
			summary += "\n        " + format.OneLine(line, 200)
		}
	}
	printReportEntry(task.ID, summary, "", "crux task log "+types.ShellWord(task.ID))
}

func printReportTask(task report.Task) {
	var facts []string
	switch {
	case task.Status == types.TaskMerged && task.Commit != "":
		facts = append(facts, fmt.Sprintf("%.10s", task.Commit))
	case !task.Status.HasEnded():
		facts = append(facts, format.TaskStatus(task.Task))
	}
	if task.IsEarlierPass {
		facts = append(facts, "an earlier pass")
	}
	if task.Agent != "" {
		facts = append(facts, task.Agent)
	}
	if task.Tokens > 0 {
		facts = append(facts, describeSpending(task.Tokens, task.Cost))
	}
	summary := format.OneLine(format.TaskTitle(task.Task), 60)
	if len(facts) > 0 {
		summary += "  " + colorize(dim, types.StripControls("("+strings.Join(facts, ", ")+")"))
	}
	if len(task.LeftOut) > 0 {
		summary += "\n      left out: " + types.StripControls(describeLeftOut(task.Task))
	}
	if len(task.Risks) > 0 {
		summary += "\n      " + colorize(yellow, "risk: "+task.ListRisks())
	}
	detail := format.TaskDetail(task.Task)
	if !strings.Contains(format.OneLine(detail, maxReportDetail), task.PR) {
		summary += "\n      " + types.StripControls(task.PR)
	}
	printReportEntry(task.ID, summary, detail, task.Command)
}

func printReportApproval(approval api.Approval) {
	var commands []string
	for _, answer := range approval.Answers {
		commands = append(commands, "crux "+answer+" "+approval.ID)
	}
	command := cmp.Or(strings.Join(commands, "  or  "), "crux attach "+types.ShellWord(approval.Agent))
	detail := ""
	if approval.OfflineNode != "" {
		detail = "it can be answered once node " + approval.OfflineNode + " is back"
	}
	printReportEntry(approval.Agent, "asks: "+format.OneLine(approval.Summary, len(approval.Summary)), detail, command)
}

func printReportEntry(name, summary, detail, command string) {
	fmt.Println(" ", colorize(bold, types.StripControls(name))+"  "+summary)
	detail = format.OneLine(detail, maxReportDetail)
	if detail != "" {
		fmt.Println("     ", detail)
	}
	if command != "" {
		fmt.Println("     ", colorize(cyan, "$ "+types.StripControls(command)))
	}
}

func printReportFooter(r report.Report) {
	period := "in all"
	if r.Since != nil {
		period = "since " + r.Since.Local().Format("2006-01-02 15:04")
	}
	fmt.Printf("\nUsed %s: %s.\n", period, describeSpending(r.Total.Sum, r.Total.Cost))
	printUnpriced(r.Unpriced)
	if r.Earlier > 0 {
		printLine("%s ended before that; --since 0 lists all.", types.Count(r.Earlier, "task"))
	}
	if !r.IsRunning {
		printLine("The team is not running; `crux up` starts it.")
	}
}

func describeSpending(tokens int64, cost *float64) string {
	if cost == nil {
		return types.Count(int(tokens), "token")
	}
	return fmt.Sprintf("%s, cost %.4f", types.Count(int(tokens), "token"), *cost)
}
