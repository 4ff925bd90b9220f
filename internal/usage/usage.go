// Package usage adds up the tokens that agents have used, and prices them (usage.go).
// It also compares them with budgets (budget.go).
package usage

import (
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// Prices is keyed by a model's name, or by a prefix of it.
type Prices map[string]config.Price

// cost uses the longest name that matches, so that one price covers a model's dated releases.
func (p Prices) cost(use store.UsageEntry) (cost float64, priced bool) {
	best := ""
	for name := range p {
		isBetter := len(name) > len(best) || len(name) == len(best) && name < best // a tie must not depend on map order
		if isBetter && matchesModel(name, use.Model) {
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

// matchesModel reports whether model starts with name, or does so after a gateway's prefix,
// as in anthropic/claude-… and us.anthropic.claude-….
func matchesModel(name, model string) bool {
	return strings.HasPrefix(model, name) || strings.Contains(model, "/"+name) || strings.Contains(model, "."+name)
}

func (p Prices) add(to *api.Spending, use store.UsageEntry) {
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
func (p Prices) Report(uses []store.UsageEntry) api.Usage {
	report := api.Usage{Total: api.Spending{Name: "total"}}
	group := func(nameOf func(store.UsageEntry) string) []api.Spending {
		rows := []api.Spending{}
		indexes := map[string]int{}
		for _, use := range uses {
			name := nameOf(use)
			if _, seen := indexes[name]; !seen {
				indexes[name] = len(rows)
				rows = append(rows, api.Spending{Name: name})
			}
			p.add(&rows[indexes[name]], use)
		}
		return rows
	}
	report.Agents = group(func(use store.UsageEntry) string { return use.Agent })
	report.Roles = group(func(use store.UsageEntry) string { return use.Role })
	report.Threads = group(func(use store.UsageEntry) string { return use.Thread })
	for _, use := range uses {
		p.add(&report.Total, use)
	}
	report.Unpriced = p.UnpricedModels("", uses)
	return report
}

// ByMessage sums uses by the message whose turn has used them.
func (p Prices) ByMessage(uses []store.UsageEntry) map[string]api.Spending {
	sums := map[string]api.Spending{}
	for _, use := range uses {
		sum := sums[use.Message]
		p.add(&sum, use)
		sums[use.Message] = sum
	}
	return sums
}

// UnpricedModels lists the models without a price that an agent has used. An empty agent means the whole team.
func (p Prices) UnpricedModels(agent string, uses []store.UsageEntry) []string {
	models := []string{}
	for _, use := range uses {
		_, priced := p.cost(use)
		if !priced && belongsTo(agent, use) && !slices.Contains(models, use.Model) {
			models = append(models, use.Model)
		}
	}
	return models
}

func belongsTo(agent string, use store.UsageEntry) bool { return agent == "" || use.Agent == agent }

// AddUp adds uses to totals, which has one entry for each pair of agent and model.
func AddUp(totals, uses []store.UsageEntry) []store.UsageEntry {
	for _, use := range uses {
		at := slices.IndexFunc(totals, func(total store.UsageEntry) bool { return total.Agent == use.Agent && total.Model == use.Model })
		if at >= 0 {
			totals[at].Tokens = totals[at].Plus(use.Tokens)
		} else {
			totals = append(totals, use)
		}
	}
	return totals
}
