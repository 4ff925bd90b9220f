//go:build e2e

package main

import (
	"context"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"crux/internal/project"
	"crux/internal/traffic"
)

// `exchange AGENT URL STATUS REQUEST RESPONSE` records an exchange as a proxy does.
// The last two are files.
func recordExchange(ts *testscript.TestScript, args []string) {
	path := project.Project(ts.MkAbs(".")).State(traffic.File)
	ts.Check(os.MkdirAll(strings.TrimSuffix(path, traffic.File), 0o700))
	store, err := traffic.Open(path, 0)
	ts.Check(err)
	defer store.Close()
	status, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(store.Add(context.Background(), traffic.Exchange{
		Agent: args[0], Started: time.Now(), Duration: 1500 * time.Millisecond, Method: "POST", URL: args[1], Status: status,
		RequestHeader: http.Header{"X-Api-Key": {"dummy-credential"}},
		RequestBody:   []byte(ts.ReadFile(args[3])),
		ResponseBody:  []byte(strings.ReplaceAll(ts.ReadFile(args[4]), "<ESC>", "\x1b")),
	}))
}

// `private FILE` checks that only its owner can read a file.
func checkPrivate(ts *testscript.TestScript, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if info.Mode() != 0o600 {
		ts.Fatalf("%s has mode %v", args[0], info.Mode())
	}
}
