package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A plan is found by its own first line, and not by the fence around it: an agent that draws Markdown shows
// no fence, and a task's text may have fences of its own.

// entry is one task as the agent wrote it, by key.
type entry map[string]yaml.Node

func (e entry) id() string { return e["id"].Value }

var (
	// jsonStart matches the start of a plan, or of a bare list of tasks.
	jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*"`)
	// yamlStart matches the same in YAML. The first group is the margin, with the bullet that an agent may draw there.
	yamlStart = regexp.MustCompile(`^([\s●⏺•✦]*)(tasks:\s*($|[\[#])|- +\{? *(id|title|text):)`)
)

var errNoPlan = errors.New("the reply has no plan")

// findPlan returns the tasks of the plan in a reply.
func findPlan(reply string) ([]entry, error) {
	reply = withPlainLineEnds(reply)
	width := widthOf(reply)
	var plans [][]entry
	var lastErr error
	for at := 0; at < len(reply); {
		isLineStart := at == 0 || reply[at-1] == '\n'
		length, tasks, err := readPlanAt(reply, at, isLineStart, width)
		at += max(length, 1)
		if tasks != nil {
			plans = append(plans, tasks)
		}
		if tasks != nil || err != nil {
			lastErr = err // a plan that follows a broken one replaces it, and the reverse
		}
	}
	if lastErr != nil || plans == nil {
		return nil, cmp.Or(lastErr, errNoPlan)
	}
	return choose(plans)
}

// readPlanAt reads what starts at a place in a reply, if that may be a plan, and returns its length.
func readPlanAt(reply string, at int, isLineStart bool, width int) (length int, tasks []entry, err error) {
	rest := reply[at:]
	var source string
	switch {
	case (rest[0] == '{' || rest[0] == '[') && jsonStart.MatchString(rest):
		source, length = cutJSON(reply, at, width)
		if !strings.Contains(source, `"tasks"`) && !strings.Contains(source, `"text"`) {
			return 0, nil, nil
		}
		tasks, err = parseJSON(source)
	case isLineStart && yamlStart.MatchString(firstLine(rest)):
		source, length = cutYAML(rest, width)
		tasks, err = parseYAML([]byte(source))
	}
	if err != nil {
		err = fmt.Errorf("the plan cannot be read: %w", err)
	}
	return length, tasks, err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func parseJSON(source string) ([]entry, error) {
	var plan any
	if err := json.Unmarshal([]byte(source), &plan); err != nil {
		return nil, err
	}
	data, err := yaml.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return parseYAML(data)
}

// parseYAML reads a plan or a bare list of tasks. It passes over any other keys beside the tasks, such as notes.
func parseYAML(source []byte) (tasks []entry, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	// Unlike a Node, this refuses an alias that holds itself, or that would fill the memory.
	if err := document.Decode(new(any)); err != nil {
		return nil, err
	}
	list := findTasks(document.Content[0])
	if list == nil {
		return nil, nil
	}
	err = list.Decode(&tasks)
	return tasks, err
}

func findTasks(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if key := node.Content[i].Value; key == "tasks" || key == "plan" {
			return findTasks(node.Content[i+1])
		}
	}
	return nil
}

// choose returns the last of a reply's plans that has all the tasks of the others, which are then earlier
// versions or excerpts. Otherwise they may be halves or alternatives, and only the agent knows.
func choose(plans [][]entry) ([]entry, error) {
	all := slices.Concat(plans...)
	for _, plan := range slices.Backward(plans) {
		ids := map[string]bool{}
		for _, task := range plan {
			ids[task.id()] = true
		}
		if !slices.ContainsFunc(all, func(task entry) bool { return !ids[task.id()] }) {
			return plan, nil
		}
	}
	return plans[len(plans)-1], fmt.Errorf("the reply has %d plans with different tasks; give one, with all the tasks", len(plans))
}
