package usage

import (
	"fmt"
	"math"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// SpentReason says which limit of a budget an agent has reached, and what to do about it. It
// returns "" if the budget is not spent. An empty agent means the whole team.
func (p Prices) SpentReason(budget types.Budget, agent string, uses []store.UsageEntry) string {
	var tokens int64
	var cost float64
	for _, use := range uses {
		if belongsTo(agent, use) {
			tokens += use.Total()
			cost += p.budgetCost(use)
		}
	}
	period := ""
	if budget.Daily {
		period = " a day"
	}
	if budget.Tokens > 0 && tokens >= budget.Tokens {
		return fmt.Sprintf("budget of %d tokens%s is spent", budget.Tokens, period)
	}
	if budget.Cost == 0 || cost < budget.Cost {
		return ""
	}
	spent := fmt.Sprintf("budget of %g%s in cost is spent", budget.Cost, period)
	if unpriced := p.UnpricedModels(agent, uses); len(unpriced) > 0 {
		return spent + ", with no price for " + strings.Join(unpriced, ", ") + " in `prices`"
	}
	return spent
}

// budgetCost is what a use counts against a cost budget. A model without a price is charged
// as the most expensive model that has one. That way a subagent's model neither escapes
// the budget nor stops unattended work.
func (p Prices) budgetCost(use store.UsageEntry) float64 {
	cost, priced := p.cost(use)
	if priced || use.Total() == 0 {
		return cost
	}
	for _, price := range p {
		cost = max(cost, costAt(price, use.Tokens))
	}
	if cost == 0 { // all the listed models are free, so there is no price to go by
		return math.Inf(1)
	}
	return cost
}
