package usage

import (
	"fmt"
	"math"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// Spent says which bound of a budget an agent's uses have reached and what to do about it,
// or gives "". With no agent it counts the whole team's.
func (p Prices) Spent(budget types.Budget, agent string, uses []store.Use) string {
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
	if unpriced := p.Unpriced(agent, uses); len(unpriced) > 0 {
		return spent + ", with no price for " + strings.Join(unpriced, ", ") + " in `prices`"
	}
	return spent
}

// budgetCost is what a use counts against a budget. A model with no price counts as the dearest
// that has one, so that a helper's model neither slips past the budget nor stops the night.
func (p Prices) budgetCost(use store.Use) float64 {
	cost, priced := p.cost(use)
	if priced || use.Total() == 0 {
		return cost
	}
	for _, price := range p {
		cost = max(cost, costAt(price, use.Tokens))
	}
	if cost == 0 { // free models say nothing of its price
		return math.Inf(1)
	}
	return cost
}
