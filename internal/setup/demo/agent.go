package demo

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

// turnDelay is how long a turn takes, so that a person can read along.
const turnDelay = 600 * time.Millisecond

var errCrash = errors.New("scripted crash")

var scripts = map[string]func(message string) (reply string, err error){
	"planner": plan, "engineer": build, "reviewer": review,
}

// RunAgent runs one scripted agent. It is an ordinary program with a prompt, which knows
// nothing of crux and works on the files in the current folder.
func RunAgent(name string, in io.Reader, out io.Writer) error {
	script, ok := scripts[name]
	if !ok {
		return fmt.Errorf("the demo has no agent named %q; run `crux demo`", name)
	}
	lines := bufio.NewScanner(in)
	for {
		fmt.Fprint(out, name, "> ")
		if !lines.Scan() {
			return lines.Err()
		}
		fmt.Fprint(out, "working...")
		time.Sleep(turnDelay)
		fmt.Fprint(out, "\r\x1b[K")
		reply, err := script(lines.Text())
		if errors.Is(err, errCrash) {
			return err
		} else if err != nil {
			reply = "error: " + err.Error()
		}
		fmt.Fprintln(out, reply)
	}
}

func plan(message string) (string, error) {
	if !strings.HasPrefix(message, "Approved:") {
		orders, err := readRows(ordersFile)
		return fmt.Sprintf("Task: add up the %d orders into %s.", len(orders), totalsFile), err
	}
	sold, err := sum(totalsFile, false)
	best := ""
	for _, product := range sold.products() {
		if sold[product] > sold[best] {
			best = product
		}
	}
	return fmt.Sprintf("The best seller is %s, with %d.", best, sold[best]), err
}

func build(message string) (string, error) {
	if markOnce("limit") {
		return "rate limit reached, try again in 2s", nil
	}
	paidOnly := strings.Contains(message, "refund")
	sold, err := sum(ordersFile, paidOnly)
	if err != nil {
		return "", err
	}
	reply := fmt.Sprintf("Wrote %s, with %d products.", totalsFile, len(sold))
	if paidOnly {
		reply = "Rewrote " + totalsFile + " without the refunds."
	}
	return reply, os.WriteFile(totalsFile, []byte(sold.csv()), 0o600)
}

func review(string) (string, error) {
	if markOnce("crash") {
		return "", errCrash
	}
	want, err := sum(ordersFile, true)
	got, gotErr := sum(totalsFile, false)
	if err = errors.Join(err, gotErr); err != nil {
		return "", err
	}
	for _, product := range want.products() {
		if got[product] != want[product] {
			return fmt.Sprintf("Fix: %s is %d, not %d. Leave out refunds.", product, want[product], got[product]), nil
		}
	}
	return fmt.Sprintf("Approved: all %d totals are right.", len(want)), nil
}

// markOnce records a scripted failure, and returns true only the first time. The record is
// on disk, so that it survives the agent's crash.
func markOnce(failure string) bool {
	return os.Mkdir(".had-"+failure, 0o700) == nil
}

// sum adds up the second column of a file, grouped by the first.
func sum(file string, paidOnly bool) (totals, error) {
	rows, err := readRows(file)
	sums := totals{}
	for _, row := range rows {
		amount, err := strconv.Atoi(row[1])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if !paidOnly || row[len(row)-1] == "paid" {
			sums[row[0]] += amount
		}
	}
	return sums, err
}

// readRows returns a table's rows, without the header.
func readRows(file string) ([][]string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) == 0 || len(rows[0]) < 2 {
		return nil, fmt.Errorf("%s is not a table of products and amounts", file)
	}
	return rows[1:], nil
}
