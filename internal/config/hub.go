package config

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var hubKeys = []key[Hub]{
	{name: "listen", set: func(d *decoder, v value, h *Hub) { h.Listen = d.readHostPort(v) }},
	{name: "advertise", set: func(d *decoder, v value, h *Hub) { h.Advertise = d.readHostPort(v) }},
	{name: "url", set: func(d *decoder, v value, h *Hub) { h.URL = d.readServers(v) }},
	{name: "creds", set: func(d *decoder, v value, h *Hub) { h.Creds = d.readOptionalPath(v) }},
	{name: "ca", set: func(d *decoder, v value, h *Hub) { h.CA = d.readOptionalPath(v) }},
}

func (d *decoder) readHub(v value, c *Config) {
	before := len(d.problems)
	decode(d, v, hubKeys, &c.Hub)
	switch h := c.Hub; {
	case len(d.problems) > before || h == Hub{}:
	case h.Listen != "" && h.URL+h.Creds+h.CA != "":
		d.fail(v, "hub takes listen, for crux's own NATS server, or url with creds and ca, for yours; remove one of them")
	case h.Listen == "" && (h.URL == "" || h.Advertise != ""):
		d.fail(v, "hub needs listen: HOST:PORT, or else url: with your NATS servers and no advertise")
	}
}

func (d *decoder) readHostPort(v value) string {
	text := d.readLabel(v)
	_, port, err := net.SplitHostPort(text)
	if number, _ := strconv.ParseUint(port, 10, 16); text != "" && (err != nil || number == 0) {
		d.fail(v, "%s %q is no address; write HOST:PORT, such as 192.168.1.10:4222", v.key, text)
	}
	return text
}

func (d *decoder) readServers(v value) string {
	text := strings.ReplaceAll(d.readLabel(v), " ", "")
	for server := range strings.SplitSeq(text, ",") {
		if address, err := url.Parse(server); text != "" && (err != nil || address.Host == "" || !slices.Contains([]string{"nats", "tls"}, address.Scheme)) {
			d.fail(v, "url names no NATS server; write tls://HOST:PORT, and part several by commas")
		}
	}
	return text
}

func (d *decoder) readOptionalPath(v value) string {
	if text := d.readLabel(v); text != "" {
		return d.absolutePath(v, text)
	}
	return ""
}

// readNode reads an agent's node, and then its plugin.
func (d *decoder) readNode(v value, a *agent) {
	name := d.readLabel(v)
	a.Node = name
	if a.plugin.Node != nil {
		a.Plugin = d.readPluginName(a.plugin, name != "")
	}
	if err := CheckNode(name); name != "" && err != nil {
		d.fail(v, "%v", err)
	} else if name != "" && d.cfg.Hub == (Hub{}) {
		d.fail(v, "an agent on a node needs a hub; add hub: {listen: HOST:PORT}, with an address that %s can reach", name)
	}
}

// CheckNode reports why a name cannot be a node's. It becomes part of NATS subjects.
func CheckNode(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if name == "" || len(name) > 63 || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q cannot be a node's name; use up to 63 letters, digits, dots, - and _", name)
	}
	return nil
}
