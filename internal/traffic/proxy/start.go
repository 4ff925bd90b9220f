// Package proxy puts one agent behind a proxy on loopback. The proxy intercepts and records the
// traffic to the hosts of the agent's model API, and tunnels the rest untouched. Only that agent's
// environment holds the login to the proxy and the trust in its certificates.
//
// Start runs in the agent's pane, and spawns a process that runs Serve (process.go). A request's
// way through that process is proxy.go, intercept.go, forward.go and recording.go.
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
	// Domains are the hosts to intercept. Pattern, if set, selects the URLs to record.
	Domains []string `json:"Domains"`
	Pattern string   `json:"Pattern"`
	// Authority is the file of the project's certificate authority, and Dir is the agent's state folder.
	Authority string `json:"Authority"`
	Dir       string `json:"Dir"`
	// Store is the path of the traffic store, and Limit is its largest size in bytes.
	Store string `json:"Store"`
	Limit int64  `json:"Limit"`
	// Log is the file to which the proxy appends its errors.
	Log string `json:"Log"`
	// Executable is the path of crux.
	Executable string `json:"Executable"`
}

// processConfig is all that a proxy process is told. It holds secrets, so it is never on a command line.
type processConfig struct {
	Plan
	Secret string `json:"Secret"`
	// Upstream is the user's proxy, and Roots are the user's files of certificates.
	Upstream httpproxy.Config `json:"Upstream"`
	Roots    []string         `json:"Roots"`
	// PID is the agent's process id.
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
	config, changes, err := prepare(plan, env, listener.Addr().String())
	if err != nil {
		return err
	}
	logger := newLogger(log, plan.Agent)
	for _, name := range []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"} {
		if base, err := url.Parse(env[name]); err == nil && base.Host != "" && !domains(plan.Domains).has(base) {
			logger.Printf("%s names %s, which is not recorded unless you add it to intercept_domains", name, base.Host)
		}
	}
	if err := spawn(config, socket, log, env); err != nil {
		return err
	}
	maps.Copy(env, changes)
	return nil
}

// prepare returns the proxy's configuration and the changes to the agent's environment. It does
// all the checks, since at this point an error can still be shown in the pane.
func prepare(plan Plan, env map[string]string, address string) (processConfig, map[string]string, error) {
	config := processConfig{Plan: plan, Secret: rand.Text(), PID: os.Getpid()}
	if len(plan.Domains) == 0 {
		return config, nil, errors.New("no hosts are known for it; add intercept_domains: with those of its model's API")
	}
	if _, err := regexp.Compile(plan.Pattern); err != nil {
		return config, nil, fmt.Errorf("%w; correct intercept_url_pattern", err)
	}
	authority, err := loadAuthority(plan.Authority)
	if err != nil {
		return config, nil, err
	}
	if config.Upstream, err = userProxy(env); err != nil {
		return config, nil, err
	}
	config.Roots = userRootFiles(env)
	changes, err := writeBundles(authority.Leaf, plan.Dir, env)
	if err != nil {
		return config, nil, err
	}
	proxy := url.URL{Scheme: "http", User: url.UserPassword(proxyUser, config.Secret), Host: address}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		changes[name] = proxy.String()
	}
	noProxy := domains(plan.Domains).noProxy(config.Upstream.NoProxy)
	changes["NO_PROXY"] = noProxy
	changes["no_proxy"] = noProxy
	return config, changes, nil
}
