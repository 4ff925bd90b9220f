package config

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

func (d *decoder) readPrices(section value, c *Config) {
	for _, e := range d.namedEntries(section, "MODEL: {input: 3, output: 15}") {
		var price Price
		decode(d, memberValue(section, "price of", e), priceKeys, &price)
		if c.Prices == nil {
			c.Prices = map[string]Price{}
		}
		c.Prices[e.name] = price
	}
}

// readBudget also takes a single value: a number of tokens, or a cost after a $.
func (d *decoder) readBudget(v value) (budget types.Budget) {
	before := len(d.problems)
	switch {
	case v.isNull() || v.Kind != yaml.ScalarNode:
		decode(d, v, budgetKeys, &budget)
	case strings.HasPrefix(v.Value, "$"):
		budget.Cost = d.readCost(v)
	default:
		budget.Tokens = int64(d.readAmount(v, true))
	}
	if bounded := budget.Tokens > 0 || budget.Cost > 0; !bounded && !v.isNull() && len(d.problems) == before {
		d.fail(v, "%s sets no bound; give it tokens or a cost above 0, or remove it", v.key)
	}
	return budget
}

func (d *decoder) readCost(v value) float64 {
	if !v.isNull() && d.cfg.Prices == nil {
		d.fail(v, "a budget's cost needs prices; add prices: {MODEL: {input: 3, output: 15}}, or set tokens")
	}
	return d.readAmount(v, false)
}

func (d *decoder) amountOr(v value, fallback float64) float64 {
	if v.isNull() {
		return fallback
	}
	return d.readAmount(v, false)
}

// readAmount reads a number of tokens, which may end in k or M, or else a sum of money.
func (d *decoder) readAmount(v value, tokens bool) float64 {
	written := d.readString(v)
	if written == "" {
		return 0
	}
	text := strings.TrimPrefix(written, "$")
	example := "2.50"
	if tokens {
		text = strings.NewReplacer("k", "e3", "m", "e6", "_", "").Replace(strings.ToLower(written))
		example = "500000, 500k or 2M"
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n >= 0 && n < 1e18) || tokens && math.Abs(n-math.Round(n)) > 1e-6 {
		d.fail(v, "%s is %q; write a number such as %s", v.key, written, example)
		return 0
	}
	return n
}
