package config

import (
	"fmt"
	"regexp"
	"text/template"
)

// Route passes an agent's finished reply on. From is an agent or a role. To is an agent,
// a role, @all or @ROLE.
type Route struct {
	From, To, Match, Template string
}

// RouteInput is the data for a route's template.
type RouteInput struct {
	// Reply is what Agent answered to the message Text.
	Reply, Text, Agent string
}

// Apply reports whether the route matches a reply, and returns the text to send on.
func (r Route) Apply(in RouteInput) (text string, matched bool, err error) {
	// Compiling here costs microseconds once a turn, and keeps Route comparable.
	matched, err = regexp.MatchString(r.Match, in.Reply)
	if err != nil {
		return "", false, fmt.Errorf("route from %s to %s: %w", r.From, r.To, err)
	}
	if !matched {
		return "", false, nil
	}
	if r.Template == "" {
		return in.Reply, true, nil
	}
	var out limitedOutput
	tmpl, err := template.New("template").Funcs(out.functions()).Parse(r.Template)
	if err == nil {
		err = tmpl.Execute(&out, in)
	}
	if err != nil {
		return "", true, fmt.Errorf("route from %s to %s: %w", r.From, r.To, err)
	}
	return out.text.String(), true, nil
}
