package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

// This file reads the keys of an agent that configure its connector and the recording
// of its traffic.

// These two connectors are configured entirely by the team file, so the catalog does not list them.
const (
	acpPlugin     = "acp"
	browserPlugin = "browser"
)

// isConnector reports whether plugin refers to the connector called name.
func (d *decoder) isConnector(plugin, name string) bool {
	return !d.isRegexPlugin(plugin) && strings.TrimPrefix(plugin, luaPrefix) == name
}

// missingSetting describes a setting that the agent's plugin needs and the agent lacks,
// or returns "".
func (d *decoder) missingSetting(a types.AgentConfig) string {
	isACP := d.isConnector(a.Plugin, acpPlugin)
	isBrowser := d.isConnector(a.Plugin, browserPlugin)
	page := a.Browser
	hasPage := (page.URL != "" || page.Port != 0) && page.Input != "" && page.Message != ""
	hasDefaultDomains := !isACP && !isBrowser && !d.isRegexPlugin(a.Plugin)
	switch {
	case isACP && len(a.Command) == 0:
		return "no command; add command: with the ACP agent's program, such as [gemini, --acp]"
	case isBrowser && !hasPage:
		return "no page; add browser: with its url, and the selectors input and message"
	case a.Intercept && len(a.InterceptDomains) == 0 && !hasDefaultDomains:
		return "no hosts to intercept; add intercept_domains: with those of its model's API"
	}
	return ""
}

// readCommand reads the program of an ACP agent. A line without quotes is split at its spaces.
func (a *agent) readCommand(d *decoder, v value) []string {
	switch {
	case v.isNull() || a.Plugin == "":
		return nil
	case !d.isConnector(a.Plugin, acpPlugin):
		d.fail(v, "command is only for plugin: acp; use args, or remove it")
	case v.Kind == yaml.ScalarNode && !strings.ContainsAny(v.Value, `"'\,`):
		return strings.Fields(v.Value)
	}
	return d.readWords(v)
}

func (a *agent) readBrowser(d *decoder, v value) (browser types.Browser) {
	switch {
	case v.isNull():
	case d.isRegexPlugin(a.Plugin) || slices.Contains(d.adapters, a.Plugin):
		d.fail(v, "browser is only for plugin: browser and other connectors; remove it")
	default:
		d.decodeSection(v, browserKeys(&browser))
	}
	return browser
}

func (d *decoder) readPageURL(v value) string {
	text := d.readLine(v)
	if text == "" {
		return ""
	}
	address, err := url.Parse(text)
	if err != nil || !slices.Contains([]string{"http", "https", "file"}, address.Scheme) {
		d.fail(v, "url %q is not a web address; write one that starts with https://", text)
	}
	return text
}

// readSelector catches an #id without quotes, which YAML reads as a comment.
func (d *decoder) readSelector(v value) string {
	if v.isNull() && v.Line > 0 && v.Value == "" {
		d.fail(v, "%s is empty; put a selector in quotes, as in '#prompt', since # starts a comment", v.key)
	}
	return d.readLine(v)
}

var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*(:\d+)?$`)
})

func (d *decoder) readDomains(v value) (hosts []string) {
	for _, item := range d.wordItems(v) {
		host := strings.ToLower(d.readLine(item))
		if !hostName().MatchString(host) {
			d.fail(item, "%q is not a host; write it like api.example.com or '*.example.com', with no scheme or path", host)
		}
		hosts = append(hosts, host)
	}
	return hosts
}
