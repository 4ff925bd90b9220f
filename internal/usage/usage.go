// Package usage adds up tokens, prices them, and holds them against budgets.
package usage

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// Prices is by the name of a model, or by the start of one.
type Prices map[string]config.Price

// cost takes the longest name that fits, so that one price covers a model's dated releases.
func (p Prices) cost(use store.Use) (cost float64, priced bool) {
	best := ""
	for name := range p {
		if strings.HasPrefix(use.Model, name) && len(name) > len(best) {
			best = name
		}
	}
	price, priced := p[best]
	return (float64(use.Input)*price.Input + float64(use.Output)*price.Output +
		float64(use.CacheRead)*price.CacheRead + float64(use.CacheWrite)*price.CacheWrite) / 1e6, priced
}

func (p Prices) add(to *api.Spending, use store.Use) {
	to.Tokens = to.Plus(use.Tokens)
	to.Sum = to.Total()
	if cost, priced := p.cost(use); priced {
		if to.Cost != nil {
			cost += *to.Cost
		}
		to.Cost = &cost
	}
}

// Report groups uses by agent, role and thread.
func (p Prices) Report(uses []store.Use) api.Usage {
	report := api.Usage{Total: api.Spending{Name: "total"}, Unpriced: []string{}}
	group := func(name func(store.Use) string) []api.Spending {
		rows, at := []api.Spending{}, map[string]int{}
		for _, use := range uses {
			if _, seen := at[name(use)]; !seen {
				at[name(use)], rows = len(rows), append(rows, api.Spending{Name: name(use)})
			}
			p.add(&rows[at[name(use)]], use)
		}
		return rows
	}
	report.Agents = group(func(use store.Use) string { return use.Agent })
	report.Roles = group(func(use store.Use) string { return use.Role })
	report.Threads = group(func(use store.Use) string { return use.Thread })
	for _, use := range uses {
		p.add(&report.Total, use)
		if _, priced := p.cost(use); !priced && !slices.Contains(report.Unpriced, use.Model) {
			report.Unpriced = append(report.Unpriced, use.Model)
		}
	}
	return report
}

// AddUp adds uses to totals by agent and model.
func AddUp(totals, uses []store.Use) []store.Use {
	for _, use := range uses {
		if at := slices.IndexFunc(totals, func(total store.Use) bool { return total.Agent == use.Agent && total.Model == use.Model }); at >= 0 {
			totals[at].Tokens = totals[at].Plus(use.Tokens)
		} else {
			totals = append(totals, use)
		}
	}
	return totals
}

// Spent says which bound of a budget an agent's uses have reached, or "" if
// none. With no agent it counts the whole team's.
func (p Prices) Spent(budget types.Budget, agent string, uses []store.Use) string {
	var sum api.Spending
	for _, use := range uses {
		if agent == "" || use.Agent == agent {
			p.add(&sum, use)
		}
	}
	period := ""
	if budget.Daily {
		period = " a day"
	}
	switch {
	case budget.Tokens > 0 && sum.Sum >= budget.Tokens:
		return fmt.Sprintf("budget of %d tokens%s is spent", budget.Tokens, period)
	case budget.Cost > 0 && sum.Cost != nil && *sum.Cost >= budget.Cost:
		return fmt.Sprintf("budget of %g%s in cost is spent", budget.Cost, period)
	}
	return ""
}
