//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"crux/internal/project"
)

// footprint is what a process holds at rest, after so many messages. Only the
// supervisor tells of its goroutines and its live heap.
type footprint struct {
	pid, messages           int
	goroutines, descriptors int
	heapKB, residentKB      int
	// scrollbackKB is tmux's, which grows up to its limit by design.
	scrollbackKB int
}

type footprints map[string]footprint

// add keeps the first footprint of each process that still lives.
func (f footprints) add(later footprints) {
	for name, now := range later {
		if f[name].pid != now.pid {
			f[name] = now
		}
	}
}

func (s *soak) footprints() footprints {
	all := s.processes()
	pids := map[string]int{"supervisor": all.supervisor, "tmux": all.tmux}
	for _, agent := range []string{"acp", "web"} {
		pids[agent+" host"], pids[agent+" script"] = all.agents[agent][0], all.agents[agent][1]
	}
	found := footprints{}
	for name, pid := range pids {
		f := footprint{pid: pid, messages: len(s.letters), descriptors: descriptors(pid)}
		f.residentKB = s.numberAfter("RssAnon:", s.readFile(fmt.Sprintf("/proc/%d/status", pid)))
		if name == "tmux" {
			for size := range strings.FieldsSeq(s.tmux("list-panes", "-a", "-F", "#{history_bytes}")) {
				f.scrollbackKB += s.atoi(size) >> 10
			}
		}
		if name == "supervisor" {
			s.profile("heap?gc=1") // pools take two collections to empty
			f.heapKB = s.numberAfter("# HeapAlloc =", s.profile("heap?gc=1&debug=1")) >> 10
			f.goroutines = s.numberAfter("total", s.profile("goroutine?debug=1"))
		}
		found[name] = f
	}
	return found
}

// descriptors leaves out the store's, whose pool opens up to three connections as it needs them.
func descriptors(pid int) int {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return len(slices.DeleteFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.Contains(target, "crux.db")
	}))
}

func (s *soak) numberAfter(label, text string) int {
	s.Helper()
	match := regexp.MustCompile(label + `\s+(\d+)`).FindStringSubmatch(text)
	if match == nil {
		s.Fatalf("no %s in %.200q", label, text)
	}
	return s.atoi(match[1])
}

func (s *soak) profile(name string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", project.Project(s.root).Socket())
	}}}
	response, err := client.Get("http://crux/debug/pprof/" + name)
	must(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s, err)
	return string(text)
}

// What a process may gain in a long run, as its caches fill.
const (
	heapSlackKB     = 512
	residentSlackKB = 12 << 10
)

func (f footprint) within(first footprint) bool {
	memory := f.messages < longRun || f.heapKB <= first.heapKB+heapSlackKB && f.residentKB-f.scrollbackKB <= first.residentKB-first.scrollbackKB+residentSlackKB
	return f.pid == first.pid && f.goroutines <= first.goroutines && f.descriptors <= first.descriptors && memory
}

// endsFlat waits for each process to come back to its first footprint.
func (s *soak) endsFlat(first footprints) {
	names, deadline := slices.Sorted(maps.Keys(first)), time.Now().Add(hangTimeout)
	last := s.footprints()
	for _, name := range names {
		for ; !last[name].within(first[name]) && time.Now().Before(deadline); last = s.footprints() {
			<-time.After(200 * time.Millisecond)
		}
		s.Logf("%s\nfrom %+v\nto   %+v", name, first[name], last[name])
		if !last[name].within(first[name]) {
			s.Errorf("%s has grown; the supervisor's goroutines:\n%s", name, s.profile("goroutine?debug=1"))
		}
	}
}
