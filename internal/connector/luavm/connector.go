package luavm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	embedded "crux/agents"
	"crux/pkg/types"
)

// CallContext holds the fields of a Lua function's `ctx` that do not come from the VM's settings.
type CallContext struct {
	ProcessPath string
	Semantic    bool
	SignInOnly  bool
}

// Load runs the script, which must return its table.
func (vm *VM) Load(ctx context.Context, source string) error {
	builtInSource, err := embedded.Files.ReadFile(vm.path)
	vm.isBuiltIn = err == nil && string(builtInSource) == source
	return vm.run(ctx, func() error {
		proto, err := compile(vm.path, source)
		if err != nil {
			return err
		}
		value, err := vm.call(vm.root.NewFunctionFromProto(proto))
		if err != nil {
			return err
		}
		// Errors in the table's shape are reported at the script's last line.
		vm.lastLine.Store(int64(lineCount(source)))
		vm.connector, _ = value.(*lua.LTable)
		if vm.connector == nil {
			return vm.errorAt(0, "a connector must return a table, not "+value.Type().String())
		}
		return nil
	})
}

// connectorField returns a field of the connector's table, following __index tables.
func (vm *VM) connectorField(name string) lua.LValue {
	var table lua.LValue = vm.connector
	for range maxNesting {
		value := field(table, name)
		if value != lua.LNil || table == lua.LNil {
			return value
		}
		table = vm.root.GetMetaField(table, "__index")
	}
	return lua.LNil
}

// connectorFunctions lists the functions that a connector may define. The two intercept_ ones may also be plain values.
var connectorFunctions = []string{
	"fingerprint", "intercept_domains", "intercept_url_pattern", "recon", "create_session", "session_transact", "session_close",
}

// Describe checks the connector's shape, and returns its names and functions as JSON.
func (vm *VM) Describe() (json.RawMessage, error) {
	for _, name := range []string{"name", "short_name"} {
		if asString(vm.connectorField(name)) == "" {
			return nil, vm.errorAt(0, fmt.Sprintf("the connector needs a `%s`, as a string", name))
		}
	}
	present := []string{}
	for _, name := range connectorFunctions {
		value := vm.connectorField(name)
		switch {
		case value.Type() == lua.LTFunction, value != lua.LNil && strings.HasPrefix(name, "intercept_"):
			present = append(present, name)
		case value != lua.LNil, name == "fingerprint":
			return nil, vm.errorAt(0, fmt.Sprintf("the connector's `%s` must be a function, not %s", name, value.Type()))
		}
	}
	return json.Marshal(fields{
		"name":       asString(vm.connectorField("name")),
		"short_name": asString(vm.connectorField("short_name")),
		"functions":  present,
	})
}

// invoke calls one of the connector's functions. If the field is not a function, invoke returns its value.
func (vm *VM) invoke(name string, callContext CallContext, args ...lua.LValue) (lua.LValue, error) {
	function, ok := vm.connectorField(name).(*lua.LFunction)
	if !ok {
		return vm.connectorField(name), nil
	}
	defined := int64(0)
	if !function.IsG && function.Proto.SourceName == vm.path {
		defined = int64(function.Proto.LineDefined)
	}
	vm.lastLine.Store(defined)
	defer vm.lastLine.Store(defined) // where a result of the wrong shape is reported
	return vm.call(function, append([]lua.LValue{vm.contextTable(callContext)}, args...)...)
}

func (vm *VM) contextTable(callContext CallContext) lua.LValue {
	s := vm.settings
	table := fields{
		"process_path": orNil(callContext.ProcessPath),
		"is_semantic":  callContext.Semantic,
		"sign_in_only": callContext.SignInOnly,
		"working_dir":  orNil(s.Dir),
		"yolo_mode":    s.Permission == types.PermissionAutonomous,
		"interactive":  s.Interactive,
		"permission":   string(cmp.Or(s.Permission, types.PermissionStandard)),
		"allow":        s.Allow,
		"model":        orNil(s.Model),
		"args":         s.Args,
		"command":      s.Command,
		"session_id":   orNil(s.Resume),
		"browser":      browserTable(s.Browser),
		"home":         orNil(s.Home),
	}
	if len(s.Tools) > 0 {
		table["mcp_server"] = fields{"command": s.Tools[0], "args": s.Tools[1:], "env_names": s.Identity}
	}
	return toLua(vm.root, table)
}

// Call calls one of the connector's functions and returns its result as JSON. An empty table becomes null,
// which decodes both as a list and as an object.
func (vm *VM) Call(ctx context.Context, function string, callContext CallContext) (json.RawMessage, error) {
	return vm.runToJSON(ctx, func() (lua.LValue, error) { return vm.invoke(function, callContext) })
}

// Fingerprint calls the fingerprint function, and returns its result as the JSON of a connector.Fingerprint.
func (vm *VM) Fingerprint(ctx context.Context) (json.RawMessage, error) {
	return vm.runToJSON(ctx, func() (lua.LValue, error) {
		if vm.connectorField("fingerprint").Type() != lua.LTFunction {
			return nil, vm.errorAt(0, "the connector has no `fingerprint` function")
		}
		result, err := vm.invoke("fingerprint", CallContext{})
		if err != nil {
			return nil, err
		}
		if lua.LVAsBool(result) && result != lua.LTrue && result.Type() != lua.LTTable {
			return nil, vm.errorAt(0, "fingerprint must return {available, process_path, version}, not a "+result.Type().String())
		}
		return toLua(vm.root, fields{
			"available":    result == lua.LTrue || lua.LVAsBool(field(result, "available")),
			"process_path": asString(field(result, "process_path")),
			"version":      strings.TrimSpace(asString(field(result, "version"))),
			"optional":     lua.LVAsBool(field(result, "optional")),
		}), nil
	})
}

func (vm *VM) runToJSON(ctx context.Context, work func() (lua.LValue, error)) (json.RawMessage, error) {
	var encoded json.RawMessage
	err := vm.run(ctx, func() error {
		result, err := work()
		if err != nil {
			return err
		}
		if encoded, err = encodeJSON(result, nil); err != nil {
			return vm.errorAt(0, "in the result, "+err.Error())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return encoded, nil
}
