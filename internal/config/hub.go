package config

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

func (d *decoder) readHub(v value) (hub Hub) {
	problemsBefore := len(d.problems)
	d.decodeSection(v, hubKeys(&hub))
	switch {
	case len(d.problems) > problemsBefore || hub == Hub{}:
	case hub.Listen != "" && (hub.URL != "" || hub.Creds != "" || hub.CA != ""):
		d.fail(v, "hub takes listen, for crux's own NATS server, or url with creds and ca, for yours; remove one of them")
	case hub.Listen == "" && (hub.URL == "" || hub.Advertise != ""):
		d.fail(v, "hub needs listen: HOST:PORT, or else url: with your NATS servers and no advertise")
	}
	return hub
}

func (d *decoder) readHostPort(v value) string {
	text := d.readLine(v)
	if text == "" {
		return ""
	}
	_, port, err := net.SplitHostPort(text)
	number, _ := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		d.fail(v, "%s %q is not an address; write HOST:PORT, such as 192.168.1.10:4222", v.key, text)
	}
	return text
}

func (d *decoder) readServers(v value) string {
	text := strings.ReplaceAll(d.readLine(v), " ", "")
	if text == "" {
		return ""
	}
	for server := range strings.SplitSeq(text, ",") {
		if !isServerURL(server, "nats", "tls") {
			d.fail(v, "url names no NATS server; write tls://HOST:PORT, with commas between several servers")
		}
	}
	return text
}

// CheckNodeName returns an error if name cannot be a node's name, which becomes part of NATS subjects.
func CheckNodeName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if name == "" || len(name) > 63 || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q cannot be a node's name; use up to 63 letters, digits, dots, - and _", name)
	}
	return nil
}
