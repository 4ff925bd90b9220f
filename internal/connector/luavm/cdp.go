package luavm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/browser"
	"crux/internal/connector/session"
	"crux/internal/proc"
	"crux/pkg/types"
)

// pages holds a VM's browser pages.
type pages struct {
	// open holds a *browser.Page for each handle. ClosePages reads it from any goroutine.
	open sync.Map
	// latest is the newest handle, and count is the number of handles created.
	latest string
	count  int
	// attached holds the handle that cdp_connect last returned for each set of arguments.
	attached map[browser.TabSpec]string
	// wasReleased is true once an abort has closed the session's page.
	wasReleased bool
}

func (vm *VM) cdpFunctions() functions {
	vm.releasers["cdp_handle"] = func(handle lua.LValue) {
		if vm.pages.close(asString(handle)) {
			vm.pages.wasReleased = true
		}
	}
	vm.pages.attached = map[browser.TabSpec]string{}
	return functions{
		"cdp_spawn_and_connect": vm.cdpSpawn,
		"cdp_connect":           vm.cdpConnect,
		"cdp_close":             vm.cdpClose,
		"cdp_fail":              vm.raiseNoRetry,
		"cdp_call":              vm.pageFunction(vm.cdpCall),
		"cdp_site":              vm.pageFunction(cdpSite),
		"cdp_return":            vm.pageFunction(vm.cdpReturn),
		"cdp_requests":          vm.pageFunction(cdpRequests),
		"cdp_navigate":          vm.pageAction((*browser.Page).Navigate),
		"cdp_click":             vm.pageAction((*browser.Page).Click),
		"cdp_type_text":         vm.pageAction((*browser.Page).Type),
		"cdp_preload":           vm.pageAction((*browser.Page).Preload),
		"cdp_evaluate": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return p.Evaluate(vm.ctx, l.CheckString(2))
		}),
		"cdp_find_elements": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return p.Count(vm.ctx, l.CheckString(2))
		}),
		"cdp_note": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return nil, p.SetNote(l.CheckString(2))
		}),
		"cdp_watch_requests": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return nil, p.WatchRequests(vm.ctx, l.OptString(2, ""))
		}),
		"cdp_press_key": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return nil, p.Press(vm.ctx, l.OptString(2, ""), l.CheckString(3))
		}),
		"cdp_wait_for_element": vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) {
			return p.WaitFor(vm.ctx, l.CheckString(2), l.OptInt(3, 20), seconds(l.OptNumber(4, 250)/1000))
		}),
		"cdp_process_id": vm.pageFunction(func(_ *lua.LState, p *browser.Page) (id any, _ error) {
			if p.ProcessID() != 0 {
				id = p.ProcessID()
			}
			return id, nil
		}),
		"find_browser": func(l *lua.LState) int { return pushValue(l, orNil(browser.Find())) },
		"has_display":  func(l *lua.LState) int { return pushValue(l, browser.HasDisplay()) },
	}
}

// pageFunction returns a Lua function that calls work with the page whose handle is the first argument.
func (vm *VM) pageFunction(work func(*lua.LState, *browser.Page) (any, error)) lua.LGFunction {
	return func(l *lua.LState) int {
		page := vm.pages.find(l.CheckString(1))
		if page == nil {
			l.ArgError(1, "not a handle from cdp_connect or cdp_spawn_and_connect, or closed")
		}
		value, err := work(l, page)
		vm.raiseIfFailed(l, vm.turn.recordNoRetry(err))
		return pushValue(l, value)
	}
}

// pageAction is pageFunction for a method that takes one string and has no result.
func (vm *VM) pageAction(method func(*browser.Page, context.Context, string) error) lua.LGFunction {
	return vm.pageFunction(func(l *lua.LState, page *browser.Page) (any, error) {
		return nil, method(page, vm.ctx, l.CheckString(2))
	})
}

func (vm *VM) cdpSpawn(l *lua.LState) int {
	defer vm.beginSlowCall()()
	config := l.CheckTable(1)
	mark := vm.nextMark("")
	stringField := func(key string) string { return asString(field(config, key)) }
	intField := func(key string) int { return int(lua.LVAsNumber(field(config, key))) }
	path := cmp.Or(stringField("process_path"), stringField("path"))
	if path == "" {
		l.ArgError(1, "process_path must name the program to launch")
	}
	spec := l.NewTable()
	spec.RawSetString("program", lua.LString(path))
	for _, key := range []string{"args", "cwd", "env"} {
		spec.RawSetString(key, field(config, key))
	}
	p, err := readProgram(l, spec, mark)
	vm.raiseIfFailed(l, err)
	page, err := browser.Launch(vm.ctx, browser.Spec{
		Path: p.path, Dir: p.dir, Args: p.args, Env: append(p.env, proc.ServiceVariable+"=1"), Mark: mark,
		PortVariable: stringField("debug_port_env_var"), PortFormat: stringField("debug_port_format"),
		BasePort: intField("base_port"), PortRange: intField("port_range"),
		URL: stringField("url"), Match: stringField("match"),
		Profile: lua.LVAsBool(field(config, "profile")), Headless: lua.LVAsBool(field(config, "headless")),
	}, vm.owner())
	return vm.pushNewHandle(l, page, err)
}

// cdpConnect returns the existing handle if the script repeats its arguments, because a second Attach would
// find the tab already claimed.
func (vm *VM) cdpConnect(l *lua.LState) int {
	want := browser.TabSpec{Port: int(l.CheckNumber(1)), Match: l.OptString(2, ""), URL: l.OptString(3, "")}
	handle := vm.pages.attached[want]
	if page := vm.pages.find(handle); page != nil && !page.HasEnded() {
		return pushValue(l, handle)
	}
	vm.pages.close(handle)
	page, err := browser.Attach(vm.ctx, want, vm.owner())
	results := vm.pushNewHandle(l, page, err)
	vm.pages.attached[want] = vm.pages.latest
	return results
}

// cdpReturn keeps the same handle even if the page moves to a new tab.
func (vm *VM) cdpReturn(l *lua.LState, page *browser.Page) (any, error) {
	next, err := page.ReturnTo(vm.ctx, l.CheckString(2))
	if next != nil {
		vm.pages.open.Store(l.CheckString(1), next)
	}
	return nil, err
}

func cdpSite(_ *lua.LState, page *browser.Page) (any, error) {
	return fields{"url": page.Site().URL, "landed": page.Site().Landed, "note": page.Site().Note}, nil
}

func cdpRequests(l *lua.LState, page *browser.Page) (any, error) {
	list := []any{}
	for _, r := range page.Requests(l.OptString(2, "")) {
		list = append(list, fields{
			"carries": orNil(string(r.Carries)), "opaque": r.Opaque, "state": string(r.State),
			"status": r.Status, "tail": r.Tail, "shown": r.Shown,
		})
	}
	return list, nil
}

func (vm *VM) owner() browser.Owner {
	return browser.Owner{Home: vm.settings.Home, Warn: func(text string) { vm.show(session.Warning, text) }}
}

func (vm *VM) pushNewHandle(l *lua.LState, page *browser.Page, err error) int {
	if err == nil {
		vm.pages.count++
		vm.pages.latest = fmt.Sprint("cdp-", vm.pages.count)
		vm.pages.open.Store(vm.pages.latest, page)
	}
	vm.raiseIfFailed(l, vm.turn.recordNoRetry(err))
	return pushValue(l, vm.pages.latest)
}

func (vm *VM) cdpCall(l *lua.LState, page *browser.Page) (any, error) {
	var args []any
	for _, value := range arguments(l, 3) {
		arg, err := fromLua(value, []any{}, 0)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return page.Call(vm.ctx, l.CheckString(2), args...)
}

// cdpClose ignores nil and a handle that is already closed.
func (vm *VM) cdpClose(l *lua.LState) int {
	defer vm.beginSlowCall()()
	vm.pages.close(asString(l.Get(1)))
	return 0
}

// ClosePages closes every page. Browsers that the script launched save their state and exit. It may be called
// from any goroutine.
func (vm *VM) ClosePages() {
	for handle := range vm.pages.open.Range {
		vm.pages.close(handle.(string))
	}
}

func (p *pages) find(handle string) *browser.Page {
	found, _ := p.open.Load(handle)
	page, _ := found.(*browser.Page)
	return page
}

// close closes a page, and reports whether its handle was open.
func (p *pages) close(handle string) bool {
	page := p.find(handle)
	if page != nil {
		page.Close()
		p.open.Delete(handle)
	}
	return page != nil
}

// closeProcess closes the page whose browser is this process.
func (p *pages) closeProcess(pid int) {
	for handle, page := range p.open.Range {
		if page.(*browser.Page).ProcessID() == pid {
			p.wasReleased = p.close(handle.(string))
		}
	}
}

// hasEnded reports whether the session's page is gone. That is the page with the handle named, or the newest
// page if named is "".
func (p *pages) hasEnded(named string) bool {
	page := p.find(cmp.Or(named, p.latest))
	return p.wasReleased || page != nil && page.HasEnded()
}

// browserTable converts the team file's browser section to a table of the keys that are set.
func browserTable(section types.Browser) (table fields) {
	encoded, _ := json.Marshal(section) // strings, a number and a boolean
	_ = json.Unmarshal(encoded, &table)
	return table
}
