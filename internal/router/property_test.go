package router

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crux/internal/config"
	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// The defaults make the property test the same on every run, and short: SQLite is
// Go code here, which the race detector slows many times over. `make soak` searches further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "5", "steps": "120", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// TestProperty runs the real router and store under a supervisor that may crash,
// or find the disk full, between any two steps.
func TestProperty(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		must(t, err)
		w := &world{t: t, disk: newDisk(t, dir), now: start, agents: map[string]*fakeRunner{}, cancelled: map[string]bool{}}
		for _, member := range team.Members {
			w.agents[member.Name] = &fakeRunner{entered: map[string]int{}, limits: map[string]int{}, answers: map[string]string{}}
		}
		w.boot()
		steps := map[string]func(*rapid.T){"crash": func(*rapid.T) { w.crash() }, "fail": w.failCommit, "cancel": w.cancel, "repeat": w.repeat}
		// Several names for one step make it more likely, so that messages get somewhere.
		for _, n := range "123" {
			steps["commit"+string(n)] = func(*rapid.T) { w.commit() }
			steps["order"+string(n)] = func(*rapid.T) { w.passOrder() }
			steps["report"+string(n)] = w.passEvents
			steps["work"+string(n)] = w.work
		}
		steps["send1"] = w.send
		steps["send2"] = w.send
		t.Repeat(steps)
		w.drain()
		w.checkEnd()
	})
}

var team = Team{
	Members: []Member{{Name: "lead", Role: "boss"}, {Name: "w1", Role: "dev"}, {Name: "w2", Role: "dev"}},
	Routes:  []config.Route{{From: "dev", To: "lead"}},
	Limits:  config.Limits{MaxHops: 20, MaxAttempts: 1000, MaxQueue: 10000},
}

// world is the supervisor's loop taken apart into its steps, with its clients and runners.
type world struct {
	t      *rapid.T
	disk   *disk
	now    time.Time
	agents map[string]*fakeRunner
	sends  []*sent
	// cancelled holds the messages whose cancel was confirmed.
	cancelled map[string]bool

	// A crash loses the fields below. confirm holds the answers to clients, which run after a commit.
	// restage holds the runners' reports, which are staged again if the commit fails.
	router           *Router
	orders           []Order
	confirm, restage []func()
}

// sent is a client's request, with the ids that it was promised.
type sent struct {
	request types.SendRequest
	ids     []string
}

func (w *world) boot() {
	var err error
	w.router, err = Open(w.disk.Store, team, func() time.Time { return w.now })
	must(w.t, err)
	w.orders, w.confirm, w.restage = nil, nil, nil
	for name, agent := range w.agents {
		agent.adopt(w.router.Backlog(name).Job)
	}
}

func (w *world) crash() {
	w.disk.reopen()
	w.boot()
	w.check()
}

func (w *world) send(t *rapid.T) {
	name := fmt.Sprint("request ", len(w.sends))
	s := &sent{request: types.SendRequest{
		From: types.User, Text: name, Key: name,
		To:       rapid.SampledFrom([]string{"dev", "w1", "w2", "lead", "@dev"}).Draw(t, "to"),
		Priority: rapid.SampledFrom([]types.Priority{"normal", "high", "low"}).Draw(t, "priority"),
	}}
	w.sends = append(w.sends, s)
	w.stage(s)
}

func (w *world) repeat(t *rapid.T) {
	if len(w.sends) > 0 {
		w.stage(w.sends[rapid.IntRange(0, len(w.sends)-1).Draw(t, "request")])
	}
}

func (w *world) stage(s *sent) {
	messages, err := w.router.Send(s.request)
	must(w.t, err)
	w.confirm = append(w.confirm, func() {
		var ids []string
		for _, m := range messages {
			ids = append(ids, m.ID)
		}
		if s.ids != nil && !slices.Equal(s.ids, ids) {
			w.t.Fatalf("doubled: %s was %v and is now %v", s.request.Key, s.ids, ids)
		}
		s.ids = ids
	})
}

func (w *world) cancel(t *rapid.T) {
	id := store.MessageID(rapid.Int64Range(1, 30).Draw(t, "id"))
	if _, err := w.router.Cancel(id); err == nil {
		w.confirm = append(w.confirm, func() { w.cancelled[id] = true })
	}
}

func (w *world) pick(t *rapid.T) string {
	return rapid.SampledFrom(team.Members).Draw(t, "agent").Name
}

func (w *world) work(t *rapid.T) {
	results := []runner.Result{runner.Answered, runner.Answered, runner.Limited, runner.Unreachable, runner.Returned, runner.Failed, runner.Died}
	w.now = w.now.Add(10 * time.Second)
	w.agents[w.pick(t)].work(rapid.SampledFrom(results).Draw(t, "result"))
}

func (w *world) passEvents(t *rapid.T) {
	w.passEventsFrom(w.pick(t), rapid.IntRange(1, 4).Draw(t, "events"))
}

func (w *world) passEventsFrom(name string, limit int) {
	for agent := w.agents[name]; limit > 0 && len(agent.outbox) > 0; limit-- {
		switch event := agent.outbox[0].(type) {
		case runner.Status:
			w.router.SetFree(name, event.Obstacle == "")
		case runner.Report:
			w.router.Report(name, event)
			w.restage = append(w.restage, func() { w.router.Report(name, event) })
		}
		agent.outbox = agent.outbox[1:]
	}
}

func (w *world) passOrder() {
	if len(w.orders) > 0 {
		w.agents[w.orders[0].Agent].handleOrder(w.orders[0])
		w.orders = w.orders[1:]
	}
}

func (w *world) failCommit(*rapid.T) {
	w.disk.setFull(true)
	w.commit()
	w.disk.setFull(false)
}

func (w *world) commit() {
	orders, _, err := w.router.Commit()
	w.orders = append(w.orders, orders...)
	next := w.restage
	if err == nil {
		next = w.confirm
		w.restage = nil
	}
	for _, step := range next {
		step()
	}
	w.confirm = nil
	stored := w.check()
	for _, order := range orders {
		if order.Job != nil {
			w.checkOrder(order, stored)
		}
	}
}

// drain lets every client repeat its send, and every agent answer, until nothing is open.
func (w *world) drain() {
	for _, s := range w.sends {
		w.stage(s)
	}
	for range 10*len(w.sends) + 10 {
		w.now = w.now.Add(3 * time.Hour)
		for _, member := range team.Members {
			w.agents[member.Name].work(runner.Answered)
			w.agents[member.Name].work(runner.Answered)
			w.passEventsFrom(member.Name, 1000)
			if w.router.Backlog(member.Name).Hold.NeedsPerson() {
				w.router.Resume(member.Name)
			}
		}
		w.commit()
		for len(w.orders) > 0 {
			w.passOrder()
		}
		if !w.router.IsUnfinished("") {
			return
		}
	}
	w.t.Fatalf("stuck: messages are still open")
}

// check verifies the store's invariants, and returns its messages by id.
func (w *world) check() map[string]*store.Message {
	messages, err := w.disk.Messages(types.MessageFilter{})
	must(w.t, err)
	byID, turns, caused := map[string]*store.Message{}, map[string]int{}, map[string][]string{}
	for _, m := range messages {
		byID[m.ID] = m
		if m.Status == types.StatusDelivering || m.Status == types.StatusDelivered {
			turns[m.Agent]++
			if turns[m.Agent] > 1 {
				w.t.Fatalf("two turns: %s has %s beside another", m.Agent, m.ID)
			}
		}
		if m.Hops > 0 {
			caused[m.Thread] = append(caused[m.Thread], m.Text)
		}
	}
	for _, m := range messages {
		var want []string
		if m.Status == types.StatusDone && m.Agent != "lead" {
			want = []string{m.Reply}
		}
		if !slices.Equal(caused[m.ID], want) {
			w.t.Fatalf("not atomic: %s is %s and has caused %q", m.ID, m.Status, caused[m.ID])
		}
		if w.cancelled[m.ID] && m.Status != types.StatusCancelled {
			w.t.Fatalf("%s was cancelled and is now %s", m.ID, m.Status)
		}
	}
	for _, s := range w.sends {
		for _, id := range s.ids {
			if byID[id] == nil || byID[id].Text != s.request.Text {
				w.t.Fatalf("lost: %s was accepted as %s", s.request.Key, id)
			}
		}
	}
	return byID
}

// checkOrder verifies that a delivery was stored before it was ordered, and was next in its queue.
func (w *world) checkOrder(order Order, stored map[string]*store.Message) {
	m := stored[order.Job.Message.ID]
	if m == nil || m.Status != types.StatusDelivering || m.Agent != order.Agent {
		w.t.Fatalf("%s was ordered before it was stored", order.Job.Message.ID)
	}
	mine := func(m *store.Message) bool {
		return m.Agent == order.Agent && m.To != "dev" || m.To == "dev" && order.Agent != "lead"
	}
	rank := map[types.Priority]int{"low": 1, "normal": 2, "high": 3}
	for _, other := range stored {
		ahead := rank[other.Priority] > rank[m.Priority] || other.Priority == m.Priority && other.Seq < m.Seq
		if other.Status == types.StatusQueued && mine(other) && ahead {
			w.t.Fatalf("out of order: %s got %s ahead of %s", order.Agent, m.ID, other.ID)
		}
	}
}

// checkEnd compares the store with what the agents really saw and said.
func (w *world) checkEnd() {
	copies := map[string]int{}
	for id, m := range w.check() {
		copies[m.Key]++
		turns := 0
		for name, agent := range w.agents {
			turns += agent.entered[id] - agent.limits[id]
			if agent.entered[id] > 0 && m.To != "dev" && (name != m.Agent || m.To != "@dev" && name != m.To) {
				w.t.Fatalf("%s to %s changed hands to %s", id, m.To, name)
			}
		}
		switch {
		case turns > 1:
			w.t.Fatalf("doubled: %s ran %d times with no limit between", id, turns)
		case m.Status == types.StatusCancelled:
		case turns == 0:
			w.t.Fatalf("lost: %s is %s and never ran", id, m.Status)
		case m.Reply != w.agents[m.Agent].answers[id] || (m.Status == types.StatusDone) != (m.Reply != ""):
			w.t.Fatalf("lost: %s is %s with the reply %q, and its agent said %q", id, m.Status, m.Reply, w.agents[m.Agent].answers[id])
		}
	}
	for _, s := range w.sends {
		if want := map[bool]int{false: 1, true: 2}[s.request.To == "@dev"]; copies[s.request.Key] != want {
			w.t.Fatalf("%s is stored %d times, want %d", s.request.Key, copies[s.request.Key], want)
		}
	}
}
