package demo

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	ordersFile = "orders.csv"
	totalsFile = "totals.csv"
	request    = "Total the sales in " + ordersFile + " by product."
)

// totals is the amount sold of each product.
type totals map[string]int

func (t totals) products() []string { return slices.Sorted(maps.Keys(t)) }

func (t totals) csv() string {
	text := "product,total\n"
	for _, product := range t.products() {
		text += fmt.Sprintf("%s,%d\n", product, t[product])
	}
	return text
}

// writeOrders writes random orders, so that no script can know the answer in advance, and
// returns the right totals. Some orders are refunded, which the engineer overlooks at first.
func writeOrders(dir string) (totals, error) {
	products := []string{"cocoa", "coffee", "tea"}
	want := totals{}
	text := "product,amount,status\n"
	for i := range 20 + rand.IntN(20) {
		product := products[i%len(products)]
		amount := 2 + rand.IntN(40)
		status := "paid"
		if i%8 == 7 {
			status = "refunded"
		} else {
			want[product] += amount
		}
		text += fmt.Sprintf("%s,%d,%s\n", product, amount, status)
	}
	return want, os.WriteFile(filepath.Join(dir, ordersFile), []byte(text), 0o600)
}

// checkTotals returns the file that the team wrote, and an error unless it is right.
func checkTotals(dir string, want totals) (string, error) {
	got, err := os.ReadFile(filepath.Join(dir, totalsFile))
	if err != nil {
		return "", fmt.Errorf("the team left no result: %w", err)
	}
	if string(got) != want.csv() {
		return string(got), fmt.Errorf("%s holds %q, not %q", totalsFile, strings.Fields(string(got)), strings.Fields(want.csv()))
	}
	return string(got), nil
}
