package proxy

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestSpareLoopback(t *testing.T) {
	const loopback = "localhost,127.0.0.1,::1"
	for given, want := range map[string]string{
		"TERM=xterm":                                 "",
		"HTTP_PROXY=proxy:3128":                      "NO_PROXY=" + loopback + " no_proxy=" + loopback,
		"all_proxy=socks5://proxy NO_PROXY=.corp":    "NO_PROXY=.corp," + loopback + " no_proxy=.corp," + loopback,
		"HTTP_PROXY=proxy no_proxy=*":                "no_proxy=*",
		"HTTP_PROXY=http://crux:word@127.0.0.1:4000": "",
	} {
		// Environ keeps the last of two values, as a program that is started gets them.
		got := (&exec.Cmd{Env: ExemptLoopback(strings.Fields(given))}).Environ()
		got = slices.DeleteFunc(got, func(entry string) bool { return !strings.HasPrefix(strings.ToLower(entry), "no_proxy=") })
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q; want %s", given, got, want)
		}
	}
}
