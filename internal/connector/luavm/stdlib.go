package luavm

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
)

// maxStringSize limits the result of string.rep and table.concat.
const maxStringSize = MemoryLimit / 2

var errStringTooLong = fmt.Errorf("out of memory: one string may be %d MiB long", maxStringSize>>20)

// adaptLibraries replaces the functions of Lua's standard library that are unsafe in a worker or wrong in
// gopher-lua, and adds the most used ones of Lua 5.4.
func (vm *VM) adaptLibraries() {
	root := vm.root
	library := func(name string) *lua.LTable { return root.GetGlobal(name).(*lua.LTable) }
	root.SetFuncs(root.G.Global, functions{
		"pcall": vm.pcall, "xpcall": vm.xpcall, "error": luaError, "tonumber": toNumber, "print": vm.log(session.Info),
	})
	root.SetFuncs(library("string"), functions{
		"rep": repeat, "find": vm.stringFind, "match": vm.stringMatch, "gmatch": vm.stringGmatch, "gsub": vm.stringGsub,
	})
	root.SetFuncs(library("table"), functions{"concat": concat, "pack": pack})
	root.SetFuncs(library("os"), functions{"execute": vm.execute, "exit": func(l *lua.LState) int {
		l.RaiseError("a connector cannot call os.exit: return, or call error")
		return 0
	}})
	library("table").RawSetString("unpack", root.GetGlobal("unpack"))
	library("package").RawGetString("loaders").(*lua.LTable).RawSetInt(2, root.NewFunction(vm.findLibrary))

	vm.trackLines(library("string"), "gsub", "rep")
	vm.trackLines(library("table"), "concat", "sort")
	vm.trackLines(root.G.Global, "dofile", "loadfile")
	vm.trackLines(library("io"))
	vm.trackLines(root.GetTypeMetatable("FILE*"))
}

func (vm *VM) pcall(l *lua.LState) int {
	results, failure := vm.tryCall(l, arguments(l, 2))
	if failure != nil {
		return push(l, lua.LFalse, failure.value)
	}
	return push(l, lua.LTrue) + push(l, results...)
}

func (vm *VM) xpcall(l *lua.LState) int {
	handler := l.CheckFunction(2)
	results, failure := vm.tryCall(l, arguments(l, 3))
	if failure == nil {
		return push(l, lua.LTrue) + push(l, results...)
	}
	results, failure = vm.protectedCall(handler, failure.value)
	if failure != nil {
		return push(l, lua.LFalse, failure.value)
	}
	return push(l, lua.LFalse) + push(l, results...)
}

// tryCall calls the first Lua argument and catches its error, unless the VM's call has been stopped.
func (vm *VM) tryCall(l *lua.LState, args []lua.LValue) ([]lua.LValue, *luaFailure) {
	if len(vm.threads) > maxPcallDepth {
		l.RaiseError("stack overflow")
	}
	results, failure := vm.protectedCall(l.CheckAny(1), args...)
	if failure != nil && vm.ctx.Err() != nil {
		panic(failure)
	}
	return results, failure
}

// luaError replaces `error`. gopher-lua's version requires a value, and counts itself as a level.
func luaError(l *lua.LState) int {
	level := l.OptInt(2, 1)
	if level > 1 {
		level++
	}
	l.Error(l.Get(1), level)
	return 0
}

// toNumber replaces `tonumber`. gopher-lua's version fails on 1e3, and on a line that ends in CR.
func toNumber(l *lua.LState) int {
	if number, ok := l.Get(1).(lua.LNumber); ok && l.Get(2) == lua.LNil {
		return push(l, number)
	}
	digits := strings.ToLower(strings.TrimSpace(asString(l.Get(1))))
	base := l.OptInt(2, 0)
	if base == 0 && strings.Contains(digits, "0x") {
		base = 16
	}
	if base == 16 {
		digits = strings.Replace(digits, "0x", "", 1)
	}
	if base != 0 {
		if integer, err := strconv.ParseInt(digits, base, 64); err == nil {
			return pushValue(l, integer)
		}
		return pushValue(l, nil)
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err == nil && !strings.ContainsAny(digits, "n_") { // Go also accepts inf, nan and underscores
		return pushValue(l, number)
	}
	return pushValue(l, nil)
}

// repeat replaces string.rep. It refuses a result so large that the system might kill the process.
func repeat(l *lua.LState) int {
	piece := l.CheckString(1)
	count := float64(l.CheckNumber(2))
	separator := l.OptString(3, "")
	size := count * float64(len(piece)+len(separator))
	if size > maxStringSize {
		l.RaiseError("%s", errStringTooLong)
	}
	if count >= 1 && size > 0 {
		return push(l, lua.LString(strings.TrimSuffix(strings.Repeat(piece+separator, int(count)), separator)))
	}
	return push(l, lua.LString(""))
}

// concat replaces table.concat. gopher-lua's version pushes every item on the stack, which overflows for a long
// list.
func concat(l *lua.LState) int {
	list := l.CheckTable(1)
	separator := l.OptString(2, "")
	var pieces []string
	size := 0
	first := l.OptInt(3, 1)
	last := l.OptInt(4, list.Len())
	for i := first; i <= last; i++ {
		item := list.RawGet(lua.LNumber(i))
		if !lua.LVCanConvToString(item) {
			l.RaiseError("invalid value (%s) at index %d in table for concat", item.Type(), i)
		}
		pieces = append(pieces, item.String())
		size += len(pieces[len(pieces)-1]) + len(separator)
		if size > maxStringSize {
			l.RaiseError("%s", errStringTooLong)
		}
	}
	return push(l, lua.LString(strings.Join(pieces, separator)))
}

func pack(l *lua.LState) int {
	table := l.CreateTable(l.GetTop(), 1)
	for i, value := range arguments(l, 1) {
		table.RawSetInt(i+1, value)
	}
	table.RawSetString("n", lua.LNumber(l.GetTop()))
	return push(l, table)
}
