package config

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

func (d *decoder) readPrices(section value) {
	for _, e := range d.namedEntries(section, "MODEL: {input: 3, output: 15}") {
		var price Price
		d.decodeSection(memberValue(section, "price of", e), priceKeys(&price))
		if d.cfg.Prices == nil {
			d.cfg.Prices = map[string]Price{}
		}
		d.cfg.Prices[e.name] = price
	}
}

// readCachePrice defaults to the price of input tokens.
func (p *Price) readCachePrice(d *decoder, v value) float64 {
	if v.isNull() {
		return p.Input
	}
	return d.readMoney(v)
}

// readBudget also accepts a single value: a number of tokens, or a cost that starts with $.
func (d *decoder) readBudget(v value) (budget types.Budget) {
	problemsBefore := len(d.problems)
	switch {
	case v.isNull() || v.Kind != yaml.ScalarNode:
		d.decodeSection(v, budgetKeys(&budget))
	case strings.HasPrefix(v.Value, "$"):
		budget.Cost = d.readCost(v)
	default:
		budget.Tokens = d.readTokens(v)
	}
	hasLimit := budget.Tokens > 0 || budget.Cost > 0
	if !hasLimit && !v.isNull() && len(d.problems) == problemsBefore {
		d.fail(v, "%s sets no limit; give it tokens or a cost above 0, or remove it", v.key)
	}
	return budget
}

func (d *decoder) readCost(v value) float64 {
	if !v.isNull() && d.cfg.Prices == nil {
		d.fail(v, "a budget's cost needs prices; add prices: {MODEL: {input: 3, output: 15}}, or set tokens")
	}
	return d.readMoney(v)
}

// readMoney reads an amount that may start with $.
func (d *decoder) readMoney(v value) float64 {
	written := d.readString(v)
	amount, ok := parseAmount(strings.TrimPrefix(written, "$"))
	if !ok && written != "" {
		d.fail(v, "%s is %q; write a number such as 2.50", v.key, written)
	}
	return amount
}

// readTokens reads a whole number that may end in k or M.
func (d *decoder) readTokens(v value) int64 {
	written := d.readString(v)
	if written == "" {
		return 0
	}
	count, ok := parseAmount(strings.NewReplacer("k", "e3", "m", "e6", "_", "").Replace(strings.ToLower(written)))
	if !ok || math.Abs(count-math.Round(count)) > 1e-6 {
		d.fail(v, "%s is %q; write a number such as 500000, 500k or 2M", v.key, written)
		return 0
	}
	return int64(count)
}

func parseAmount(text string) (amount float64, ok bool) {
	amount, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(amount) || amount < 0 || amount >= 1e18 {
		return 0, false
	}
	return amount, true
}
