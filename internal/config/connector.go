package config

import (
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

// This file reads the keys that say how a connector reaches its agent, and which
// of an agent's traffic is kept.

// The connectors that are all settings, and so are never listed.
const (
	acpPlugin     = "acp"
	browserPlugin = "browser"
)

// isConnector reports whether a plugin is the connector of that name.
func (d *decoder) isConnector(plugin, name string) bool {
	_, regex := d.cfg.Plugins[plugin]
	return !regex && strings.TrimPrefix(plugin, luaPrefix) == name
}

// missingSetting names what an agent's plugin needs and the agent has not, or gives "".
func (d *decoder) missingSetting(a types.AgentConfig) string {
	page := a.Browser
	_, regex := d.cfg.Plugins[a.Plugin]
	switch isACP, isBrowser := d.isConnector(a.Plugin, acpPlugin), d.isConnector(a.Plugin, browserPlugin); {
	case isACP && len(a.Command) == 0:
		return "no command; add command: with the ACP agent's program, such as [gemini, --acp]"
	case isBrowser && (page.URL == "" && page.Port == 0 || page.Input == "" || page.Message == ""):
		return "no page; add browser: with its url, and the selectors input and message"
	case a.Intercept && len(a.InterceptDomains) == 0 && (regex || isACP || isBrowser):
		return "no hosts to intercept; add intercept_domains: with those of its model's API"
	}
	return ""
}

// readCommand reads the program of an ACP agent. A line without quotes is split at its spaces.
func (d *decoder) readCommand(v value, plugin string) []string {
	switch {
	case v.isNull() || plugin == "":
		return nil
	case !d.isConnector(plugin, acpPlugin):
		d.fail(v, "command is only for plugin: acp; use args, or remove it")
	case v.Kind == yaml.ScalarNode && !strings.ContainsAny(v.Value, `"'\,`):
		return strings.Fields(v.Value)
	}
	return d.readWords(v)
}

func (d *decoder) readBrowser(v value, plugin string) (browser types.Browser) {
	if _, regex := d.cfg.Plugins[plugin]; !v.isNull() && (regex || slices.Contains(d.adapters, plugin)) {
		d.fail(v, "browser is only for plugin: browser and other connectors; remove it")
	} else if !v.isNull() {
		decode(d, v, browserKeys, &browser)
	}
	return browser
}

func (d *decoder) readPageURL(v value) string {
	text := d.readLabel(v)
	if address, err := url.Parse(text); text != "" && (err != nil || !slices.Contains([]string{"http", "https", "file"}, address.Scheme)) {
		d.fail(v, "url %q is not a page's; write one that starts with https://", text)
	}
	return text
}

// readSelector catches the slip of an unquoted #id, which YAML takes for a comment.
func (d *decoder) readSelector(v value) string {
	if v.isNull() && v.Line > 0 && v.Value == "" {
		d.fail(v, "%s is empty; put a selector in quotes, as in '#prompt', since # starts a comment", v.key)
	}
	return d.readLabel(v)
}

func (d *decoder) port(v value) int {
	if v.isNull() {
		return 0
	}
	return d.readInt(v, math.MaxUint16)
}

var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*(:\d+)?$`)
})

func (d *decoder) readDomains(v value) (hosts []string) {
	for _, item := range d.wordItems(v) {
		host := strings.ToLower(d.readLabel(item))
		if !hostName().MatchString(host) {
			d.fail(item, "%q is not a host; write it like api.example.com or '*.example.com', with no scheme or path", host)
		}
		hosts = append(hosts, host)
	}
	return hosts
}

const minSize = 64 << 10

// readSize reads a number of bytes, which may end in a unit.
func (d *decoder) readSize(v value) int64 {
	written, ok := d.scalar(v)
	text := strings.TrimRight(strings.ToLower(strings.TrimSpace(written)), "ib")
	number := strings.TrimRight(text, "kmg")
	unit, known := map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[text[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if ok && (err != nil || !known || !(n*unit >= minSize && n*unit < 1e15)) {
		d.fail(v, "%s is %q; write a size of 64KB or more, such as 200MB", v.key, written)
	}
	return int64(n * unit)
}
