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

// budgets is what the supervisor keeps in memory to enforce the budgets.
type budgets struct {
	// spent says why a budget is used up, by agent, or under "" for the team's. It is nil before the first check.
	spent map[string]string
	// day is the midnight before the last check.
	day time.Time
	// totals caches the store's token counts, by Budget.Daily: since day for true, and of all time for false.
	totals map[bool][]store.UsageEntry
	// unpriced lists the models with no price about which there has been a notice.
	unpriced []string
}

// recordUsage stores the tokens that an agent has used, and checks the budgets.
func (s *supervisor) recordUsage(a *agent, used runner.UsageTotal) {
	a.usage = used.Usage
	s.version++
	if len(used.Models) == 0 {
		return
	}
	owner := store.UsageEntry{Agent: a.spec.Agent.Name, Role: a.spec.Agent.Role, Thread: used.Thread, Message: used.Message}
	added, err := s.store.RecordUsage(owner, used.Session, used.Models, time.Now())
	if err != nil {
		log.Print(err) // the counts are running totals, so the next one makes up for it
	}
	for isDaily, totals := range s.budgets.totals {
		s.budgets.totals[isDaily] = usage.AddUp(totals, added)
	}
	s.checkBudgets()
}

func today() time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.Local)
}

// checkNewDay frees the agents that a daily budget holds, once midnight has passed.
func (s *supervisor) checkNewDay() {
	if len(s.budgets.spent) > 0 && !today().Equal(s.budgets.day) {
		s.checkBudgets()
	}
}

// checkBudgets holds each agent whose own budget or whose team's is used up, and frees the others.
func (s *supervisor) checkBudgets() {
	b := &s.budgets
	if day := today(); !day.Equal(b.day) {
		b.totals = map[bool][]store.UsageEntry{}
		b.day = day
	}
	before := b.spent
	b.spent = map[string]string{}
	s.checkBudget("", s.config.Budget, before)
	for _, a := range s.agents {
		name := a.spec.Agent.Name
		s.checkBudget(name, a.spec.Agent.Budget, before)
		s.router.SetBudgetHold(name, cmp.Or(b.spent[name], b.spent[""]))
	}
}

// checkBudget adds an agent's budget, or for "" the team's, to budgets.spent if it is used up.
// before is what was spent at the previous check.
func (s *supervisor) checkBudget(agent string, budget types.Budget, before map[string]string) {
	if budget == (types.Budget{}) {
		return
	}
	totals, err := s.totals(budget.Daily)
	if err != nil {
		log.Print(err)
		s.budgets.spent[agent] = before[agent] // an agent that was held stays held
		return
	}
	prices := usage.Prices(s.config.Prices)
	if budget.Cost > 0 {
		s.notifyUnpriced(prices.UnpricedModels(agent, totals))
	}
	reason := prices.SpentReason(budget, agent, totals)
	if reason == "" {
		return
	}
	if agent == "" {
		reason = "the team's " + reason
	} else {
		reason = "its " + reason
	}
	s.budgets.spent[agent] = reason
	// If a budget is used up at the first check, the previous supervisor has sent the notice.
	if before != nil && before[agent] == "" {
		detail := waits.BudgetSpent(reason).String()
		s.logWithRetry(types.Event{Kind: types.EventNotice, Cause: types.CauseBudget, Agent: agent, Detail: detail})
	}
}

// totals returns the token counts of today, or of all time.
func (s *supervisor) totals(isDaily bool) ([]store.UsageEntry, error) {
	if totals, ok := s.budgets.totals[isDaily]; ok {
		return totals, nil
	}
	var since time.Time
	if isDaily {
		since = s.budgets.day
	}
	totals, err := s.store.UsageTotals(since)
	if err != nil {
		return nil, err
	}
	s.budgets.totals[isDaily] = totals
	return totals, nil
}

// notifyUnpriced sends a notice for each model whose cost a budget has to guess, once per supervisor.
func (s *supervisor) notifyUnpriced(models []string) {
	for _, model := range models {
		if !slices.Contains(s.budgets.unpriced, model) {
			s.budgets.unpriced = append(s.budgets.unpriced, model)
			s.notify(types.CauseBudget, "", "the model "+model+" has no price, "+
				"so budgets charge it like the most expensive model with a price; add it to `prices`")
		}
	}
}

func (s *supervisor) usage(ctx context.Context, request api.UsageRequest) (api.Usage, error) {
	prices, err := read(ctx, s, func() (usage.Prices, bool) { return s.config.Prices, true })
	if err != nil {
		return api.Usage{}, err
	}
	uses, err := s.store.Usage(request.Since)
	return prices.Report(uses), err
}

func (s *supervisor) tokensOverTime(_ context.Context, request api.TokenRateRequest) ([]api.TokenSample, error) {
	samples := []api.TokenSample{}
	step := time.Duration(min(max(request.Step, 0), 1e9)) * time.Second
	err := s.store.TokensOverTime(request.Since, step, func(start time.Time, agent string, tokens int64) {
		samples = append(samples, api.TokenSample{Time: start, Agent: agent, Tokens: tokens})
	})
	return samples, err
}
