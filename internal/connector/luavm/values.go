package luavm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const maxNesting = 200

// fields is the Go form of a Lua table with string keys.
type fields = map[string]any

func push(l *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		l.Push(value)
	}
	return len(values)
}

// pushValue converts a Go value and pushes it as the result of a Lua function.
func pushValue(l *lua.LState, value any) int { return push(l, toLua(l, value)) }

func arguments(l *lua.LState, from int) (values []lua.LValue) {
	for i := from; i <= l.GetTop(); i++ {
		values = append(values, l.Get(i))
	}
	return values
}

// asString converts a string or a number to a Go string, and anything else to "".
func asString(value lua.LValue) string { return lua.LVAsString(value) }

// field returns a table's field, or nil if value is not a table.
func field(value lua.LValue, key string) lua.LValue {
	if table, ok := value.(*lua.LTable); ok {
		return table.RawGetString(key)
	}
	return lua.LNil
}

// seconds converts seconds to a duration, capped so that it cannot overflow.
func seconds(count lua.LNumber) time.Duration {
	return time.Duration(min(float64(count), 1e9) * float64(time.Second))
}

// orNil returns s, or nil if s is empty.
func orNil(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func toLua(l *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case nil:
		return lua.LNil
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int:
		return lua.LNumber(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case time.Time:
		return lua.LString(value.Format(time.RFC3339Nano))
	case []string:
		return toList(l, value)
	case []any:
		return toList(l, value)
	case fields:
		table := l.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) { // pairs keeps this order
			table.RawSetString(key, toLua(l, value[key]))
		}
		return table
	}
	return lua.LString(fmt.Sprint(value))
}

func toList[T any](l *lua.LState, items []T) *lua.LTable {
	table := l.CreateTable(len(items), 0)
	for i, item := range items {
		table.RawSetInt(i+1, toLua(l, item))
	}
	return table
}

// encodeJSON encodes a Lua value. An empty table is encoded as the argument empty, and a value that JSON cannot
// represent as null.
func encodeJSON(value lua.LValue, empty any) (json.RawMessage, error) {
	plain, err := fromLua(value, empty, 0)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plain)
	return bytes.TrimSpace(out.Bytes()), err
}

func fromLua(value lua.LValue, empty any, depth int) (any, error) {
	switch value := value.(type) {
	case lua.LBool:
		return bool(value), nil
	case lua.LString:
		return string(value), nil
	case lua.LNumber:
		if number := float64(value); !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number, nil
		}
	case *lua.LTable:
		return fromTable(value, empty, depth)
	}
	return nil, nil
}

// fromTable converts a table to a list if its keys are all positive integers with few gaps, and otherwise to a
// map.
func fromTable(table *lua.LTable, empty any, depth int) (_ any, err error) {
	if depth >= maxNesting {
		return nil, errors.New("a table contains itself, or is nested too deeply")
	}
	count := 0
	positions := 0
	last := 0
	table.ForEach(func(key, _ lua.LValue) {
		count++
		if number, ok := key.(lua.LNumber); ok && number >= 1 && number == lua.LNumber(int32(number)) {
			positions++
			last = max(last, int(number))
		}
	})
	if count == 0 {
		return empty, nil
	}
	if positions == count && last <= 2*count+8 {
		list := make([]any, last)
		for i := 0; i < last && err == nil; i++ {
			list[i], err = fromLua(table.RawGetInt(i+1), empty, depth+1)
		}
		return list, err
	}
	object := make(fields, count)
	table.ForEach(func(key, item lua.LValue) {
		if err == nil {
			object[key.String()], err = fromLua(item, empty, depth+1)
		}
	})
	return object, err
}
