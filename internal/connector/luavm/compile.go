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
	if err != nil {
		return nil, describeCompileError(path, source, err)
	}
	fixMultipleAssignments(reflect.ValueOf(statements))
	proto, err := lua.Compile(statements, path)
	if err != nil {
		return nil, describeCompileError(path, source, err)
	}
	disableTailCalls(proto)
	return proto, nil
}

// describeCompileError converts an error of the parser or the compiler to the form `file:line: message`.
func describeCompileError(path, source string, err error) error {
	var syntaxErr *parse.Error
	var compileErr *lua.CompileError
	switch {
	case errors.As(err, &syntaxErr) && syntaxErr.Pos.Line == parse.EOF:
		return fmt.Errorf("%s:%d: %s at the end of the file", path, lineCount(source), syntaxErr.Message)
	case errors.As(err, &syntaxErr):
		hint := ""
		if strings.ContainsAny(syntaxErr.Token, "/&|~<>") && len(syntaxErr.Token) == 1 {
			hint = " (this is Lua 5.1: no //, bitwise operators or <const>)"
		}
		return fmt.Errorf("%s:%d: %s near '%s'%s", path, syntaxErr.Pos.Line, syntaxErr.Message, syntaxErr.Token, hint)
	case errors.As(err, &compileErr):
		return fmt.Errorf("%s:%d: %s", path, compileErr.Line, compileErr.Message)
	}
	return fmt.Errorf("%s:1: %w", path, err)
}

func lineCount(source string) int { return strings.Count(strings.TrimRight(source, "\r\n"), "\n") + 1 }

// fixMultipleAssignments rewrites each multiple assignment in a syntax tree to evaluate its values into new
// locals first. gopher-lua assigns to the targets one by one, so `a, b = b, a` would lose a.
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

// disableTailCalls turns tail calls into ordinary calls, so that an error inside `return helpers.f()` still
// reports the script's line. gopher-lua already emits a return after each tail call, which an ordinary call
// needs.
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

// findLibrary replaces the file loader of require, and loads only crux's embedded libraries. Lua's own loader
// would run any file in the current folder that has the module's name.
func (vm *VM) findLibrary(l *lua.LState) int {
	name := l.CheckString(1)
	path := strings.ReplaceAll(name, ".", "/")
	// A JavaScript file is a module too. Its value is the file's text.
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

// CheckSyntax compiles a script without running it.
func CheckSyntax(path, source string) error {
	_, err := compile(path, source)
	return err
}
