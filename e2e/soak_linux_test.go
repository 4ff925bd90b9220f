//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crux/e2e/chatpage"
	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

var (
	soakMessages = flag.Int("messages", 180, "how many messages TestSoak sends")
	soakSeed     = flag.Uint64("seed", 1, "what picks the addresses and faults of TestSoak; 0 for a new one")
)

const (
	soakTeam = `
agents:
  a: {plugin: fake, role: dev}
  b: {plugin: fake, args: [-fold]}
  c: {plugin: fake, role: dev, args: [-plain]}
  acp: {plugin: acp, command: %q}
  web: {plugin: browser, args: [%q, %q], browser: {url: %q, %s}}`
	// longRun is the number of messages from which a rate or a growth in memory means something.
	longRun = 1000
	// roundSize is the number of messages to each fault in a long run.
	roundSize = 80
)

var (
	soakAgents = []string{"a", "b", "c", "acp", "web"}
	soakRoles  = map[string][]string{"dev": {"a", "c"}}
	// soakAddresses gives the slow browser a smaller share.
	soakAddresses = append(slices.Repeat([]string{"a", "b", "c", "dev", "acp", "acp"}, 2), "web")
)

// fate says how a message may end when no blow excuses it. Whatever it is, the prompt
// arrives at most once, and a reply is the whole answer or says that it is cut.
type fate int

const (
	answered fate = iota
	// cutShort is done, with a start of the answer and the note that it is cut.
	cutShort
	// doomed fails.
	doomed
	// atRisk ends in any of these ways.
	atRisk
)

// letter is one message as its sender knows it.
type letter struct {
	// reply is the whole answer, and the key of the send.
	to, text, reply string
	fate            fate
	// end is what the sender's wait returned.
	end atomic.Pointer[types.Message]
}

type soak struct {
	*team
	random *rand.Rand
	client *api.Client
	site   *chatpage.Site
	disk   smallDisk

	letters []*letter
	blows   []blow
	// lanes holds a queue for each address, whose sender sends in order.
	lanes                 map[string]chan *letter
	tries, repeats, ended atomic.Int64
}

// TestSoak sends messages in rounds, each of which meets a fault, and lets the agents' logs judge.
func TestSoak(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*soakSeed, rand.Uint64())
	t.Logf("-messages %d -seed %d", *soakMessages, seed)
	s := startSoak(t, seed)
	rounds, first := s.planRounds(), footprints{}
	for i, r := range rounds {
		s.Logf("from message %d: %s", len(s.letters), r)
		s.play(r, *soakMessages*(i+1)/len(rounds)-len(s.letters))
		if i == 0 || r.spares != rounds[i-1].spares {
			first.add(s.footprints())
		}
	}
	s.judge()
	s.endsFlat(first)
}

func (s *soak) judge() {
	stored, err := api.Messages.Do(s.Context(), s.client, types.MessageFilter{Type: string(types.TypeTask)})
	must(s, err)
	e := evidence{letters: s.letters, blows: s.blows, stored: stored, logs: map[string][]string{}}
	faults, taken := map[fault]int{}, map[string]int{}
	for _, agent := range soakAgents {
		e.logs[agent] = s.prompts(agent)
		taken[agent] = len(e.logs[agent])
	}
	for _, b := range s.blows {
		faults[b.fault]++
	}
	v := e.judge()
	for _, place := range s.site.PromptPages() {
		if strings.HasPrefix(place, "localhost") || strings.HasSuffix(place, "/c/other") {
			v.add("astray", "a prompt went to %s, where a fault had taken the tab", place)
		}
	}
	s.Logf("%d lost, %d doubled, ends %v\ntaken by %v\n%d faults %v\n%d sends repeated",
		len(v["lost"]), len(v["doubled"]), e.ends(), taken, len(s.blows), faults, s.repeats.Load())
	for kind, findings := range v {
		s.Errorf("%s:\n%s", kind, tail(strings.Join(findings, "\n")))
	}
}

// prompts returns what an agent itself has logged, without the lines that crux puts before a text.
func (s *soak) prompts(agent string) (prompts []string) {
	switch agent {
	case "web":
		prompts = slices.DeleteFunc(s.site.Prompts(), func(prompt string) bool { return prompt == personsQuestion })
	case "acp":
		for line := range strings.Lines(s.readFile(filepath.Join(s.logs, "acp.log"))) {
			prompts = append(prompts, unmarshal[struct{ Prompt string }](s.team, line).Prompt)
		}
	default:
		return s.readLog(agent)
	}
	for i, prompt := range prompts {
		prompts[i] = prompt[strings.LastIndex(prompt, "\n")+1:]
	}
	return prompts
}

func startSoak(t *testing.T, seed uint64) *soak {
	s := &soak{random: rand.New(rand.NewPCG(seed, 0)), site: chatpage.Start(t), disk: newSmallDisk(t), lanes: map[string]chan *letter{}}
	s.team = newTeam(t, "")
	s.root, s.env["FAKEACP_LOG"] = s.disk.dir, filepath.Join(s.logs, "acp.log")
	// The profile is off the small disk: how Chromium takes a full one is not crux's matter.
	s.configure(fmt.Sprintf(soakTeam, acpBinary(), offline, "--user-data-dir="+s.home+"/profile", s.site.URL+soakHabits, plainPage))
	s.crux("up", "--watch")
	s.client = api.NewClient(project.Project(s.root))
	var senders sync.WaitGroup
	t.Cleanup(senders.Wait)
	for _, address := range slices.Compact(slices.Sorted(slices.Values(soakAddresses))) {
		lane := make(chan *letter, *soakMessages+longRun) // a fault may add letters of its own
		s.lanes[address] = lane
		context.AfterFunc(t.Context(), func() { close(lane) })
		senders.Go(func() {
			for l := range lane {
				if id, sent := s.send(l); sent {
					senders.Go(func() { s.await(l, id) })
				}
			}
		})
	}
	return s
}

// play strikes when some of a round's messages have ended, and sends two more to each
// agent during the outage. So each has answered again before the next round.
func (s *soak) play(r round, messages int) {
	during := slices.Repeat(soakAgents, 2)
	before := max(messages-len(during), 2)
	victims, moment := s.processes(), len(s.letters)+1+s.random.IntN(before/2)
	for range before {
		s.post(soakAddresses[s.random.IntN(len(soakAddresses))])
	}
	s.reach("the moment to strike", &s.ended, moment)
	var mends []func()
	for _, f := range r.faults {
		mends = append(mends, s.strike(f, victims))
	}
	tries := int(s.tries.Load())
	for _, to := range during {
		s.post(to)
	}
	s.reach("sends during the outage", &s.tries, tries+len(during))
	<-time.After(r.linger)
	for _, mend := range mends {
		mend()
	}
	s.reach(fmt.Sprint("the end of the round with ", r), &s.ended, len(s.letters))
	s.awaitTeam(fmt.Sprint("all to be well after ", r), func(status api.Team) bool {
		return len(status.Problems) == 0 && !slices.ContainsFunc(status.Agents, func(a api.Agent) bool { return a.State != types.StateReady })
	})
}

// reach waits for a count. It looks often, as messages end within milliseconds of each other.
func (s *soak) reach(what string, count *atomic.Int64, n int) {
	s.Helper()
	for start := time.Now(); count.Load() < int64(n); <-time.After(2 * time.Millisecond) {
		if time.Since(start) > hangTimeout || s.Failed() {
			s.Fatalf("gave up waiting for %s, at %d of %d", what, count.Load(), n)
		}
	}
}

func (s *soak) post(to string) {
	script := "say %s"
	if to == "acp" {
		script = "work 30 ; " + script // long enough for a kill to fall within the turn
	}
	s.postScript(to, script, answered)
}

// postScript sends a text in which %s stands for the answer, which is a word of its own.
// Three failures in a row hold a queue, so a fault puts sound messages between its own.
func (s *soak) postScript(to, script string, expected fate) *letter {
	return s.postLetter(to, script, "%s", expected)
}

// postLetter is postScript for an answer that has more than that word.
func (s *soak) postLetter(to, script, answer string, expected fate) *letter {
	own := strings.NewReplacer("%s", fmt.Sprint("n", len(s.letters)))
	l := &letter{to: to, text: own.Replace(script), reply: own.Replace(answer), fate: expected}
	s.letters = append(s.letters, l)
	s.lanes[to] <- l
	return l
}

// send repeats a message, with its key, through every outage.
func (s *soak) send(l *letter) (id string, sent bool) {
	for ; s.Context().Err() == nil; <-time.After(20 * time.Millisecond) {
		accepted, err := api.Send.Do(s.Context(), s.client, types.SendRequest{To: l.to, Text: l.text, Key: l.reply})
		s.tries.Add(1)
		if err == nil {
			return accepted[0].ID, true
		}
		s.repeats.Add(1)
		if !errors.Is(err, api.ErrNoSupervisor) && !errors.Is(err, api.ErrLost) && !notStored(err) && s.Context().Err() == nil {
			s.Errorf("send %q: %v", l.text, err)
			break
		}
	}
	return "", false
}

func notStored(err error) bool {
	return err != nil && strings.Contains(err.Error(), "could not be stored")
}

// await waits as `crux wait` does, also while a person is said to be needed.
func (s *soak) await(l *letter, id string) {
	for request := (api.WaitRequest{ID: id}); ; {
		result, err := api.Wait.DoWithRetry(s.Context(), s.client, request)
		if err != nil {
			if s.Context().Err() == nil {
				s.Errorf("wait for %s: %v", id, err)
			}
			return
		}
		request.Known = result.Needed
		if result.Needed == "" {
			l.end.Store(&result.Message)
			s.ended.Add(1)
			return
		}
	}
}
