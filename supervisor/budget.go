package supervisor

import (
	"cmp"
	"context"
	"log"
	"slices"
	"time"

	"crux/internal/api"
	"crux/internal/runner"
	"crux/internal/store"
	"crux/internal/usage"
	"crux/internal/waits"
	"crux/pkg/types"
)

// recordUsage books what an agent has used.
func (s *supervisor) recordUsage(a *agent, used runner.Used) {
	a.usage = used.Usage
	s.version++
	if len(used.Models) == 0 {
		return
	}
	whose := store.Use{Agent: a.spec.Agent.Name, Role: a.spec.Agent.Role, Thread: used.Thread}
	booked, err := s.store.Meter(whose, used.Session, used.Models, time.Now())
	if err != nil {
		log.Print(err) // the next reading makes up for it
	}
	for daily, totals := range s.totals {
		s.totals[daily] = usage.AddUp(totals, booked)
	}
	s.checkBudgets()
}

func today() time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.Local)
}

// checkNewDay frees a daily budget at midnight.
func (s *supervisor) checkNewDay() {
	if len(s.spent) > 0 && !today().Equal(s.spentDay) {
		s.checkBudgets()
	}
}

// checkBudgets holds the agents whose budget, or whose team's, is spent.
func (s *supervisor) checkBudgets() {
	before := s.spent
	if day := today(); !day.Equal(s.spentDay) {
		s.totals = map[bool][]store.Use{}
		s.spentDay = day
	}
	s.spent = map[string]string{}
	check := func(agent, whose string, budget types.Budget) string {
		if budget == (types.Budget{}) {
			return ""
		}
		if _, read := s.totals[budget.Daily]; !read {
			var since time.Time
			if budget.Daily {
				since = s.spentDay
			}
			found, err := s.store.Totals(since)
			if err != nil {
				log.Print(err)
				s.spent[agent] = before[agent] // what was held stays held
				return before[agent]
			}
			s.totals[budget.Daily] = found
		}
		prices := usage.Prices(s.config.Prices)
		if budget.Cost > 0 {
			s.notifyUnpriced(prices.Unpriced(agent, s.totals[budget.Daily]))
		}
		reason := prices.Spent(budget, agent, s.totals[budget.Daily])
		if reason == "" {
			return ""
		}
		s.spent[agent] = whose + " " + reason
		// What is spent when a supervisor starts, the one before has told of.
		if before != nil && before[agent] == "" {
			s.logWithRetry(types.Event{Kind: types.EventNotice, Cause: types.CauseBudget, Agent: agent, Detail: waits.BudgetSpent(s.spent[agent]).String()})
		}
		return s.spent[agent]
	}
	team := check("", "the team's", s.config.Budget)
	for _, a := range s.agents {
		s.router.SetSpent(a.spec.Agent.Name, cmp.Or(check(a.spec.Agent.Name, "its", a.spec.Agent.Budget), team))
	}
}

// notifyUnpriced tells a person, once after each start, of each model whose cost a budget has to guess.
func (s *supervisor) notifyUnpriced(models []string) {
	for _, model := range models {
		if !slices.Contains(s.unpriced, model) {
			s.unpriced = append(s.unpriced, model)
			s.notify(types.CauseBudget, "", "the model "+model+" has no price, so budgets charge it like the most expensive model with a price; add it to `prices`")
		}
	}
}

func (s *supervisor) usage(ctx context.Context, request api.UsageRequest) (api.Usage, error) {
	prices, err := read(ctx, s, func() (usage.Prices, bool) { return s.config.Prices, true })
	if err != nil {
		return api.Usage{}, err
	}
	uses, err := s.store.Uses(request.Since)
	return prices.Report(uses), err
}
