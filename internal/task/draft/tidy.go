package draft

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keyOrder puts the short keys of a task first. Any other key comes last, and is a fault.
var keyOrder = []string{"id", "title", "to", "base", "priority", "after", "files", "check", "text"}

// tidy writes each task as an item of a plan file's list.
func tidy(tasks []entry) (items []string, err error) {
	for _, task := range tasks {
		var out strings.Builder
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode([]*yaml.Node{task.tidy()}), encoder.Close()); err != nil {
			return nil, err
		}
		var item strings.Builder
		for line := range strings.Lines(out.String()) {
			if line != "\n" {
				item.WriteString("  ")
			}
			item.WriteString(line)
		}
		items = append(items, item.String())
	}
	return items, nil
}

func (e entry) tidy() *yaml.Node {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(key string) bool { return slices.Contains(keyOrder, key) })
	task := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Concat(keyOrder, others) {
		written := e[key]
		value := restyle(&written)
		isEmpty := value.Value == "" && len(value.Content) == 0
		switch {
		case isEmpty && key == "after":
			value = &yaml.Node{Kind: yaml.SequenceNode}
		case isEmpty:
			continue
		}
		task.Content = append(task.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
	return task
}

// restyle returns a value without the agent's quotes, comments and anchors. A list is on one line.
func restyle(node *yaml.Node) *yaml.Node {
	node = cmp.Or(node.Alias, node)
	plain := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: strings.TrimSpace(node.Value)}
	if node.ShortTag() == "!!null" {
		plain.Value = ""
	}
	for _, child := range node.Content {
		plain.Style = yaml.FlowStyle
		plain.Content = append(plain.Content, restyle(child))
	}
	return plain
}
