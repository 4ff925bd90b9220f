package luavm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/browser"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// pages holds a VM's browser pages.
type pages struct {
	// open holds a *browser.Page for each handle. ClosePages reads it from any goroutine.
	open sync.Map
	// latest is the handle made last, and count how many were.
	latest string
	count  int
	// attached holds the handle that cdp_connect last gave for each description.
	attached map[browser.Wanted]string
	// wasReleased says that an abort has closed the session's page.
	wasReleased bool
}

func (vm *VM) cdpFunctions() functions {
	vm.releasers["cdp_handle"] = func(handle lua.LValue) {
		vm.pages.wasReleased = vm.pages.close(asString(handle)) || vm.pages.wasReleased
	}
	vm.pages.attached = map[browser.Wanted]string{}
	return functions{
		"cdp_spawn_and_connect": vm.cdpSpawn,
		"cdp_connect":           vm.cdpConnect,
		"cdp_close":             vm.cdpClose,
		"cdp_fail":              vm.raiseNoRetry,
		"cdp_evaluate":          vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return p.Evaluate(vm.ctx, l.CheckString(2)) }),
		"cdp_call":              vm.pageFunction(vm.cdpCall),
		"cdp_navigate":          vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return nil, p.Navigate(vm.ctx, l.CheckString(2)) }),
		"cdp_click":             vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return nil, p.Click(vm.ctx, l.CheckString(2)) }),
		"cdp_type_text":         vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return nil, p.Type(vm.ctx, l.CheckString(2)) }),
		"cdp_find_elements":     vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return p.Count(vm.ctx, l.CheckString(2)) }),
		"cdp_preload":           vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return nil, p.Preload(vm.ctx, l.CheckString(2)) }),
		"cdp_site":              vm.pageFunction(cdpSite),
		"cdp_note":              vm.pageFunction(func(l *lua.LState, p *browser.Page) (any, error) { return nil, p.Note(l.CheckString(2)) }),
		"cdp_return":            vm.pageFunction(vm.cdpReturn),
		"cdp_requests":          vm.pageFunction(cdpRequests),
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

// pageFunction makes a function whose first argument is a handle.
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
		Path: p.path, Dir: p.dir, Args: p.args, Env: p.env, Mark: mark,
		PortVariable: stringField("debug_port_env_var"), PortFormat: stringField("debug_port_format"), BasePort: intField("base_port"), PortRange: intField("port_range"),
		URL: stringField("url"), Match: stringField("match"),
		Profile: lua.LVAsBool(field(config, "profile")), Headless: lua.LVAsBool(field(config, "headless")),
	}, vm.owner())
	return vm.pushNewHandle(l, page, err)
}

// cdpConnect gives a script that asks again the tab that it has, which a second Attach would find taken.
func (vm *VM) cdpConnect(l *lua.LState) int {
	want := browser.Wanted{Port: int(l.CheckNumber(1)), Match: l.OptString(2, ""), URL: l.OptString(3, "")}
	handle := vm.pages.attached[want]
	if page := vm.pages.find(handle); page != nil && !page.Gone() {
		return pushValue(l, handle)
	}
	vm.pages.close(handle)
	page, err := browser.Attach(vm.ctx, want, vm.owner())
	results := vm.pushNewHandle(l, page, err)
	vm.pages.attached[want] = vm.pages.latest
	return results
}

// cdpReturn keeps the handle, also where the tab is a new one.
func (vm *VM) cdpReturn(l *lua.LState, page *browser.Page) (any, error) {
	next, err := page.Return(vm.ctx, l.CheckString(2))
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
			"carries": orNil(string(r.Carries)), "opaque": r.Opaque, "state": string(r.State), "status": r.Status, "tail": r.Tail, "shown": r.Shown,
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

// cdpClose takes a handle that is closed already, or nil.
func (vm *VM) cdpClose(l *lua.LState) int {
	defer vm.beginSlowCall()()
	vm.pages.close(asString(l.Get(1)))
	return 0
}

// ClosePages lets go of every page, and has the browsers that the script
// launched save their state and end. It may be called from any goroutine.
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

// close reports whether the handle was open.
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

// hasEnded looks at the page that the state names, else at the latest.
func (p *pages) hasEnded(named string) bool {
	page := p.find(cmp.Or(named, p.latest))
	return p.wasReleased || page != nil && page.Gone()
}

// browserTable holds the keys that are set, by their names in the team file.
func browserTable(section types.Browser) (table fields) {
	encoded, _ := json.Marshal(section) // strings, a number and a boolean
	_ = json.Unmarshal(encoded, &table)
	return table
}
