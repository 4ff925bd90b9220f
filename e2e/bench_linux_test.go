//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// cruxRig is a team of replicas, reached through the API.
type cruxRig struct {
	*team
	client *api.Client
}

func newCruxRig(b *testing.B, agents int) rig {
	var config strings.Builder
	for agent := range agents {
		fmt.Fprintf(&config, "\n  a%d: {plugin: fake}", agent)
	}
	tm := newTeam(b, "agents:"+config.String())
	start := time.Now()
	tm.crux("up")
	b.ReportMetric(time.Since(start).Seconds(), "up-s")
	tm.ask("@all", "nothing")
	return cruxRig{tm, api.NewClient(project.Project(tm.root))}
}

func (c cruxRig) turn(agent int, word string) {
	sent, err := api.Send.Do(c.Context(), c.client, types.SendRequest{To: fmt.Sprint("a", agent), Text: "say " + word})
	must(c, err)
	ended, err := api.Wait.Do(c.Context(), c.client, api.WaitRequest{ID: sent[0].ID})
	must(c, err)
	equal(c, ended.Message.Reply, word)
}

func (c cruxRig) startAll(command string) {
	sent, err := api.Send.Do(c.Context(), c.client, types.SendRequest{To: "@all", Text: command})
	must(c, err)
	for _, m := range sent {
		c.awaitStatus(m.ID, types.StatusDelivered)
	}
}

// reportTimes reports the median and the 99th percentile of what measure returns.
func reportTimes(b *testing.B, name string, n int, measure func(word string) time.Duration) {
	var times []time.Duration
	for _, word := range numbered("%d", n) {
		times = append(times, measure(word))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[n/2].Seconds()*1000, name+"-ms")
	b.ReportMetric(times[n*99/100].Seconds()*1000, name+"-p99-ms")
}

func timed(work func(word string)) func(string) time.Duration {
	return func(word string) time.Duration {
		start := time.Now()
		work(word)
		return time.Since(start)
	}
}

// roundTrips times whole `crux send --wait` commands.
func (c cruxRig) roundTrips(b *testing.B) {
	reportTimes(b, "send", 300, timed(func(word string) { equal(b, c.crux("send", "a0", "say "+word, "--wait"), word) }))
}

// promptsToReady times the way from the agent's prompt to a client that follows the
// events, `settle` included, after a given number of lines of output.
func (c cruxRig) promptsToReady(b *testing.B, name string, lines int) {
	reportTimes(b, name, 100, func(string) time.Duration {
		events, err := api.Events.Do(b.Context(), c.client, api.EventsRequest{Last: 1})
		must(b, err)
		id := c.post(c.client, "a0", fmt.Sprint("clock ", lines))
		for ready := false; !ready; {
			events, err = api.Events.Do(b.Context(), c.client, api.EventsRequest{After: events[len(events)-1].Seq, Wait: true})
			must(b, err)
			ready = slices.ContainsFunc(events, func(e types.Event) bool { return e.Agent == "a0" && e.State == types.StateReady })
		}
		heard, reply := time.Now(), strings.Fields(c.crux("wait", id))
		return heard.Sub(time.Unix(0, int64(c.atoi(reply[len(reply)-1]))))
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	eachRig(b, 1, func(b *testing.B, r rig) {
		switch r := r.(type) {
		case cruxRig:
			r.roundTrips(b)
			r.promptsToReady(b, "ready", 0)
			r.promptsToReady(b, "ready-after-stream", 30)
		case poller:
			// Back to back, each send would just have missed a poll.
			var pause time.Duration
			reportTimes(b, "send", 50, func(word string) time.Duration {
				pause += pollInterval / 50
				<-time.After(pause)
				return timed(func(word string) { r.turn(0, word) })(word)
			})
		default:
			reportTimes(b, "send", 300, timed(func(word string) { r.turn(0, word) }))
		}
	})
}

func BenchmarkRoundTripBesideAFlood(b *testing.B) {
	c := newCruxRig(b, 2).(cruxRig)
	c.startTurn("a1", "flood")
	c.roundTrips(b)
	b.ReportMetric(c.usage().megabytes, "MB-before")
	c.promptsToReady(b, "ready", 0)
	c.roundTrips(b)
	b.ReportMetric(c.usage().megabytes, "MB-after")
}

func reportUsage(b *testing.B, r rig) {
	<-time.After(3 * time.Second) // the start is over
	before, start := r.usage(), time.Now()
	<-time.After(15 * time.Second)
	after := r.usage()
	b.ReportMetric(100*(after.cpu-before.cpu).Seconds()/time.Since(start).Seconds(), "%core")
	b.ReportMetric(after.megabytes, "MB")
}

func BenchmarkHundredIdleAgents(b *testing.B) { eachRig(b, 100, reportUsage) }

func BenchmarkHundredSpinners(b *testing.B) {
	eachRig(b, 100, func(b *testing.B, r rig) {
		r.startAll("spin")
		reportUsage(b, r)
	})
}

// reportLoad keeps the first agents at work for ten seconds, each with a sender of its own.
func reportLoad(b *testing.B, r rig, agents int) {
	var senders sync.WaitGroup
	var turns atomic.Int64
	before, start := r.usage(), time.Now()
	for agent := range agents {
		senders.Go(func() {
			for time.Since(start) < 10*time.Second {
				r.turn(agent, fmt.Sprint(turns.Add(1)))
			}
		})
	}
	senders.Wait()
	b.ReportMetric(float64(turns.Load())/time.Since(start).Seconds(), "turns/s")
	b.ReportMetric((r.usage().cpu-before.cpu).Seconds()*1000/float64(turns.Load()), "cpu-ms/turn")
}

func BenchmarkFiftyAgentsUnderLoad(b *testing.B) {
	eachRig(b, 50, func(b *testing.B, r rig) { reportLoad(b, r, 50) })
}

// BenchmarkTeamSize gives ten agents the same work in teams of each size.
func BenchmarkTeamSize(b *testing.B) {
	for _, agents := range []int{10, 100, 300} {
		b.Run(fmt.Sprint(agents), func(b *testing.B) {
			c := newCruxRig(b, agents).(cruxRig)
			reportTimes(b, "status", 100, timed(func(string) { c.crux("status") }))
			supervisor := fmt.Sprint(c.status().Supervisor.PID)
			before, all := c.usageOf(supervisor), c.usage()
			reportLoad(b, c, 10)
			b.ReportMetric(100*float64(c.usageOf(supervisor).cpu-before.cpu)/float64(c.usage().cpu-all.cpu), "%in-supervisor")
		})
	}
}

type usage struct {
	cpu       time.Duration
	megabytes float64
}

// usage sums the CPU time and the resident memory of the supervisor, the tmux
// server and the control client.
func (tm *team) usage() usage {
	return tm.usageOf(strings.Fields(fmt.Sprint(tm.status().Supervisor.PID, " ", tm.tmux("list-clients", "-F", "#{pid} #{client_pid}")))...)
}

func (tm *team) usageOf(pids ...string) (total usage) {
	for _, pid := range pids {
		threads, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
		if len(threads) == 0 {
			tm.Fatal("this kernel has no scheduler statistics")
		}
		for _, thread := range threads {
			total.cpu += time.Duration(tm.field(thread, 0))
		}
		total.megabytes += float64(tm.field("/proc/"+pid+"/statm", 1)*os.Getpagesize()) / 1e6
	}
	return total
}

func (tm *team) field(file string, index int) int {
	data, err := os.ReadFile(file)
	must(tm, err)
	return tm.atoi(strings.Fields(string(data))[index])
}
