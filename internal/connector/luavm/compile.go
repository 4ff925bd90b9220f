package luavm

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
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
		fixMultipleAssignments(reflect.ValueOf(statements))
		proto, err = lua.Compile(statements, path)
	}
	var syntaxErr *parse.Error
	var compileErr *lua.CompileError
	switch {
	case err == nil:
		disableTailCalls(proto)
		return proto, nil
	case errors.As(err, &syntaxErr) && syntaxErr.Pos.Line == parse.EOF:
		return nil, fmt.Errorf("%s:%d: %s at the end of the file", path, lineCount(source), syntaxErr.Message)
	case errors.As(err, &syntaxErr):
		hint := ""
		if strings.ContainsAny(syntaxErr.Token, "/&|~<>") && len(syntaxErr.Token) == 1 {
			hint = " (this is Lua 5.1: no //, bitwise operators or <const>)"
		}
		return nil, fmt.Errorf("%s:%d: %s near '%s'%s", path, syntaxErr.Pos.Line, syntaxErr.Message, syntaxErr.Token, hint)
	case errors.As(err, &compileErr):
		return nil, fmt.Errorf("%s:%d: %s", path, compileErr.Line, compileErr.Message)
	}
	return nil, fmt.Errorf("%s:1: %w", path, err)
}

func lineCount(source string) int { return strings.Count(strings.TrimRight(source, "\r\n"), "\n") + 1 }

// fixMultipleAssignments has every multiple assignment in a syntax tree put its values
// in new locals first. gopher-lua sets each local as it goes, so that
// `a, b = b, a` would lose a.
func fixMultipleAssignments(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			fixMultipleAssignments(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			fixMultipleAssignments(node.Field(i))
		}
	case reflect.Pointer, reflect.Interface:
		fixMultipleAssignments(node.Elem())
		if assignment, ok := node.Interface().(*ast.AssignStmt); ok && node.CanSet() && len(assignment.Lhs) > 1 {
			node.Set(reflect.ValueOf(assignViaLocals(assignment)))
		}
	}
}

func assignViaLocals(assignment *ast.AssignStmt) ast.Stmt {
	values := &ast.LocalAssignStmt{Exprs: assignment.Rhs}
	values.Node = assignment.Node
	assignment.Rhs = nil
	for i := range assignment.Lhs {
		name := &ast.IdentExpr{Value: fmt.Sprint("(value ", i, ")")}
		name.Node = assignment.Node
		values.Names = append(values.Names, name.Value)
		assignment.Rhs = append(assignment.Rhs, name)
	}
	block := &ast.DoBlockStmt{Stmts: []ast.Stmt{values, assignment}}
	block.Node = assignment.Node
	return block
}

// disableTailCalls makes tail calls plain ones, so that a fault under
// `return helpers.f()` still has the script's line. gopher-lua follows each
// with the return that a plain call needs.
func disableTailCalls(proto *lua.FunctionProto) {
	const opcodeShift = 26
	for i, instruction := range proto.Code {
		if int(instruction>>opcodeShift) == lua.OP_TAILCALL {
			proto.Code[i] = instruction&(1<<opcodeShift-1) | uint32(lua.OP_CALL)<<opcodeShift
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		disableTailCalls(inner)
	}
}

// findLibrary is require's only loader of files. Lua's own would run whatever
// the current folder holds under a module's name.
func (vm *VM) findLibrary(l *lua.LState) int {
	name := l.CheckString(1)
	path := strings.ReplaceAll(name, ".", "/")
	// A library's JavaScript is a module too, whose value is its text.
	if script, err := embedded.Files.ReadFile(path + ".js"); err == nil {
		return push(l, l.NewFunction(func(l *lua.LState) int { return pushValue(l, string(script)) }))
	}
	path += ".lua"
	source, err := embedded.Files.ReadFile(path)
	if err != nil || !strings.HasPrefix(path, "praxis/") {
		l.RaiseError("module %q not found: a connector can require only crux's libraries, such as praxis.helpers", name)
	}
	proto, err := compile(path, string(source))
	vm.raiseIfFailed(l, err)
	return push(l, vm.root.NewFunctionFromProto(proto))
}

// CheckSyntax compiles a script, and runs none of it.
func CheckSyntax(path, source string) error {
	_, err := compile(path, source)
	return err
}
