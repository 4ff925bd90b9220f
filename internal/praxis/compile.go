package praxis

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	embedded "crux/agents"
)

const byteOrderMark = "\xef\xbb\xbf"

func compile(path, source string) (*lua.FunctionProto, error) {
	source = strings.TrimPrefix(source, byteOrderMark)
	if strings.HasPrefix(source, "#") {
		source = "--" + source
	}
	statements, err := parse.Parse(strings.NewReader(source), path)
	var proto *lua.FunctionProto
	if err == nil {
		proto, err = lua.Compile(statements, path)
	}
	var syntax *parse.Error
	var meaning *lua.CompileError
	switch {
	case err == nil:
		keepFrames(proto)
		return proto, nil
	case errors.As(err, &syntax) && syntax.Pos.Line == parse.EOF:
		return nil, fmt.Errorf("%s:%d: %s at the end of the file", path, strings.Count(strings.TrimSpace(source), "\n")+1, syntax.Message)
	case errors.As(err, &syntax):
		hint := ""
		if strings.ContainsAny(syntax.Token, "/&|~<>") && len(syntax.Token) == 1 {
			hint = " (this is Lua 5.1: no //, bitwise operators or <const>)"
		}
		return nil, fmt.Errorf("%s:%d: %s near '%s'%s", path, syntax.Pos.Line, syntax.Message, syntax.Token, hint)
	case errors.As(err, &meaning):
		return nil, fmt.Errorf("%s:%d: %s", path, meaning.Line, meaning.Message)
	}
	return nil, fmt.Errorf("%s:1: %w", path, err)
}

// keepFrames makes tail calls plain ones, so that a fault under
// `return helpers.f()` still has the script's line. gopher-lua follows each
// with the return that a plain call needs.
func keepFrames(proto *lua.FunctionProto) {
	const opcodeShift = 26
	for i, instruction := range proto.Code {
		if int(instruction>>opcodeShift) == lua.OP_TAILCALL {
			proto.Code[i] = instruction&(1<<opcodeShift-1) | uint32(lua.OP_CALL)<<opcodeShift
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		keepFrames(inner)
	}
}

// findLibrary is require's only loader of files. Lua's own would run whatever
// the current folder holds under a module's name.
func (vm *VM) findLibrary(l *lua.LState) int {
	name := l.CheckString(1)
	path := strings.ReplaceAll(name, ".", "/") + ".lua"
	source, err := embedded.Files.ReadFile(path)
	if err != nil || !strings.HasPrefix(path, "praxis/") {
		l.RaiseError("module %q not found: a connector can require only crux's libraries, such as praxis.helpers", name)
	}
	proto, err := compile(path, string(source))
	vm.check(l, err)
	return push(l, vm.root.NewFunctionFromProto(proto))
}
