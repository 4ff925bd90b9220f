package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

var templatePrefix = regexp.MustCompile(`^template: template:\d+: `)

// readTemplate reads a route's template. It checks the parse tree and does not execute it,
// since a trial run would miss a wrong field in a branch that is not taken.
func (d *decoder) readTemplate(v value) string {
	text := d.readString(v)
	tmpl, err := template.New("template").Parse(text)
	if err != nil {
		d.fail(v, "template is not valid (%s); write a field like {{.Reply}}", templatePrefix.ReplaceAllString(err.Error(), ""))
		return text
	}
	d.checkTemplate(v, tmpl.Root, false)
	return text
}

// checkTemplate checks a node and its children. inWith is true inside a with action, where
// dot is a string and has no fields.
func (d *decoder) checkTemplate(v value, node parse.Node, inWith bool) {
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			children = append(children, command.Args...)
		}
	case *parse.IfNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		children = []parse.Node{n.Pipe, n.ElseList}
		d.checkTemplate(v, n.List, true)
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
		d.checkField(v, n.Field)
	case *parse.FieldNode:
		if inWith {
			d.fail(v, "inside with, the template has no field %s; write $%[1]s", n)
		}
		d.checkField(v, n.Ident)
	case *parse.VariableNode:
		d.checkField(v, n.Ident[1:])
	case *parse.RangeNode, *parse.TemplateNode:
		// There is no list to loop over, and a loop could stall the supervisor.
		d.fail(v, "a route's template cannot loop or call another; remove the range, template or block")
	}
	for _, child := range children {
		d.checkTemplate(v, child, inWith)
	}
}

func (d *decoder) checkField(v value, path []string) {
	var fields []string
	for field := range reflect.TypeFor[RouteInput]().Fields() {
		fields = append(fields, "."+field.Name)
	}
	name := "." + strings.Join(path, ".")
	if len(path) > 0 && !slices.Contains(fields, name) {
		d.fail(v, "template has no field %s; %s", name, suggest(name, fields))
	}
}
