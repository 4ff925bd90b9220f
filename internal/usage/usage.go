// Package usage adds up tokens, prices them, and holds them against budgets.
package usage

import (
	"cmp"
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
		if matchesModel(name, use.Model) && cmp.Or(len(name)-len(best), strings.Compare(best, name)) > 0 {
			best = name
		}
	}
	price, priced := p[best]
	return costAt(price, use.Tokens), priced
}

func costAt(price config.Price, used types.Tokens) float64 {
	return (float64(used.Input)*price.Input + float64(used.Output)*price.Output +
		float64(used.CacheRead)*price.CacheRead + float64(used.CacheWrite)*price.CacheWrite) / 1e6
}

// matchesModel also looks behind what a gateway puts first, as in anthropic/claude-… and us.anthropic.claude-….
func matchesModel(name, model string) bool {
	return strings.HasPrefix(model, name) || strings.Contains(model, "/"+name) || strings.Contains(model, "."+name)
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
	report := api.Usage{Total: api.Spending{Name: "total"}}
	group := func(name func(store.Use) string) []api.Spending {
		rows := []api.Spending{}
		at := map[string]int{}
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
	}
	report.Unpriced = p.Unpriced("", uses)
	return report
}

// Unpriced lists the models with no price that an agent has used, or with "" the team.
func (p Prices) Unpriced(agent string, uses []store.Use) []string {
	models := []string{}
	for _, use := range uses {
		if _, priced := p.cost(use); !priced && belongsTo(agent, use) && !slices.Contains(models, use.Model) {
			models = append(models, use.Model)
		}
	}
	return models
}

func belongsTo(agent string, use store.Use) bool { return agent == "" || use.Agent == agent }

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
