package luavm

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/pelletier/go-toml/v2"
	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/jsonline"
	"crux/internal/connector/session"
)

func (vm *VM) utilityFunctions() functions {
	return functions{
		"os_name":     func(l *lua.LState) int { return pushValue(l, strings.Replace(runtime.GOOS, "darwin", "macos", 1)) },
		"user_homes":  userHomes,
		"env_get":     envGet,
		"expand_path": func(l *lua.LState) int { return pushValue(l, expandPath(l.CheckString(1))) },
		"json_decode": vm.decoder("JSON", json.Unmarshal),
		"toml_decode": vm.decoder("TOML", toml.Unmarshal),
		"json_encode": vm.jsonEncode,
		"json_split":  jsonSplit,
		"uuid_v4":     func(l *lua.LState) int { return pushValue(l, uuid.NewString()) },
		"now_unix":    func(l *lua.LState) int { return pushValue(l, time.Now().Unix()) },
		"sleep_ms":    vm.sleep,
		"log_info":    vm.log(session.Info),
		"log_warn":    vm.log(session.Warning),
		"stream":      vm.stream,
	}
}

func userHomes(l *lua.LState) int {
	if home, err := os.UserHomeDir(); err == nil {
		return pushValue(l, []string{home})
	}
	return pushValue(l, []string{})
}

func envGet(l *lua.LState) int {
	if value, set := os.LookupEnv(l.CheckString(1)); set {
		return pushValue(l, value)
	}
	return pushValue(l, nil)
}

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}|\$\w+`) })

// expandPath expands ~ and variables. It leaves an unset variable as written, because dropping it could give
// the path of an unrelated file under /.
func expandPath(template string) string {
	if template == "~" || strings.HasPrefix(template, "~/") {
		template = "${HOME}" + template[1:]
	}
	return variablePattern().ReplaceAllStringFunc(template, func(written string) string {
		if value := os.Getenv(strings.Trim(written, "${}")); value != "" {
			return value
		}
		return written
	})
}

func (vm *VM) decoder(format string, unmarshal func([]byte, any) error) lua.LGFunction {
	return func(l *lua.LState) int {
		var value any
		if err := unmarshal([]byte(strings.TrimPrefix(l.CheckString(1), byteOrderMark)), &value); err != nil {
			vm.raiseIfFailed(l, fmt.Errorf("not valid %s: %w", format, err))
		}
		return pushValue(l, value)
	}
}

func (vm *VM) jsonEncode(l *lua.LState) int {
	encoded, err := encodeJSON(l.Get(1), struct{}{})
	vm.raiseIfFailed(l, err)
	return pushValue(l, string(encoded))
}

func jsonSplit(l *lua.LState) int {
	objects, noise := jsonline.Split([]byte(l.CheckString(1)))
	texts := l.NewTable()
	for _, object := range objects {
		texts.Append(lua.LString(object))
	}
	return push(l, texts, lua.LString(noise))
}

func (vm *VM) sleep(l *lua.LState) int {
	select {
	case <-time.After(seconds(l.CheckNumber(1) / 1000)):
	case <-vm.ctx.Done():
		vm.raiseIfFailed(l, nil)
	}
	return 0
}

func (vm *VM) log(kind session.Kind) lua.LGFunction {
	return func(l *lua.LState) int {
		var parts []string
		for _, value := range arguments(l, 1) {
			parts = append(parts, l.ToStringMeta(value).String())
		}
		vm.show(kind, strings.Join(parts, "\t"))
		return 0
	}
}

func (vm *VM) stream(l *lua.LState) int {
	kinds := []session.Kind{session.Text, session.Thought, session.Tool, session.Plan, session.Info, session.Warning, session.Waiting}
	kind := session.Kind(l.CheckString(1))
	if !slices.Contains(kinds, kind) {
		l.ArgError(1, fmt.Sprintf("%q is not one of %v", kind, kinds))
	}
	vm.show(kind, asString(l.Get(2)))
	return 0
}

func (vm *VM) show(kind session.Kind, text string) { vm.send(session.Update{Kind: kind, Text: text}) }

func (vm *VM) send(update session.Update) {
	defer vm.beginSlowCall()()
	vm.client.Show(update)
}
