// Package proxy puts one agent behind a proxy on loopback, which opens the
// traffic to the hosts of its model's API, records it, and passes on the rest
// untouched. Only that agent's environment holds the login to the proxy and the
// trust in its certificates.
package proxy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"

	"golang.org/x/net/http/httpproxy"
)

// Plan says what to record of an agent, and where.
type Plan struct {
	Agent string `json:"Agent"`
	// Domains are the hosts to open. Pattern, if set, picks the URLs to keep.
	Domains []string `json:"Domains"`
	Pattern string   `json:"Pattern"`
	// Authority is the project's key file, and Dir the agent's own folder.
	Authority string `json:"Authority"`
	Dir       string `json:"Dir"`
	// Store is the file of exchanges, and Limit its size.
	Store string `json:"Store"`
	Limit int64  `json:"Limit"`
	// Log is the file that the proxy's complaints are added to.
	Log string `json:"Log"`
	// Executable is crux.
	Executable string `json:"Executable"`
}

// setup is all that a proxy process is told. It holds secrets, so it is on no command line.
type setup struct {
	Plan
	Secret string `json:"Secret"`
	// Upstream and Roots are the user's own proxy and files of certificates.
	Upstream httpproxy.Config `json:"Upstream"`
	Roots    []string         `json:"Roots"`
	// PID is the agent's.
	PID int `json:"PID"`
}

const proxyUser = "crux"

// Start starts a proxy that lasts as long as this process, which is about to
// become the agent, and points the agent's environment at it.
func Start(plan Plan, env map[string]string) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	log, err := os.OpenFile(plan.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	s, changes, err := prepare(plan, env, listener.Addr().String())
	if err != nil {
		return err
	}
	for _, name := range []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"} {
		if base, err := url.Parse(env[name]); err == nil && base.Host != "" && !domains(plan.Domains).has(base) {
			newLogger(log, plan.Agent).Printf("%s names %s, which is not recorded unless you add it to intercept_domains", name, base.Host)
		}
	}
	if err := spawn(s, socket, log, env); err != nil {
		return err
	}
	maps.Copy(env, changes)
	return nil
}

// prepare finds every fault while it can still be shown in the pane. It returns
// the proxy's setup and the changes to the agent's environment.
func prepare(plan Plan, env map[string]string, address string) (setup, map[string]string, error) {
	s := setup{Plan: plan, Secret: rand.Text(), PID: os.Getpid()}
	if len(plan.Domains) == 0 {
		return s, nil, errors.New("no hosts are known for it; add intercept_domains: with those of its model's API")
	}
	if _, err := regexp.Compile(plan.Pattern); err != nil {
		return s, nil, fmt.Errorf("%w; correct intercept_url_pattern", err)
	}
	authority, err := loadAuthority(plan.Authority)
	if err != nil {
		return s, nil, err
	}
	if s.Upstream, err = usersProxy(env); err != nil {
		return s, nil, err
	}
	s.Roots = usersRoots(env)
	changes, err := trust(authority.Leaf, plan.Dir, env)
	if err != nil {
		return s, nil, err
	}
	proxy := url.URL{Scheme: "http", User: url.UserPassword(proxyUser, s.Secret), Host: address}
	changes["HTTPS_PROXY"], changes["https_proxy"] = proxy.String(), proxy.String()
	changes["HTTP_PROXY"], changes["http_proxy"] = proxy.String(), proxy.String()
	direct := domains(plan.Domains).exemptions(s.Upstream.NoProxy)
	changes["NO_PROXY"], changes["no_proxy"] = direct, direct
	return s, changes, nil
}
