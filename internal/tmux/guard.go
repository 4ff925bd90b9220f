package tmux

import "slices"

// The user's hooks and plugins can set options at any time, and some settings would end
// every agent as soon as crux's client is gone. The guard is a tmux command that resets those.

// guardAlias is the guard's command alias in crux's server, and also the name of the subscription that asks for it.
const guardAlias = "crux-guard"

// noSavedSessions keeps tmux-resurrect, and tmux-continuum through it, from saving this
// server over the user's own sessions and from restoring those here. No file can be at that path.
var noSavedSessions = []string{"set", "-g", "@resurrect-dir", savedSessionsDir}

const savedSessionsDir = "/dev/null/crux"

// These formats are true if a setting needs the guard. A format gives an on/off option as 0 or 1,
// but as a word where the option has further choices.
const (
	sessionAtRisk = "#{&&:#{||:#{@crux_team},#{@crux_view}},#{&&:#{destroy-unattached},#{!=:#{destroy-unattached},off}}}"
	serverAtRisk  = "#{||:#{||:#{exit-empty},#{exit-unattached}},#{!=:#{@resurrect-dir}," + savedSessionsDir + "}}"
	paneAtRisk    = "#{&&:#{@crux_agent},#{!=:#{remain-on-exit},on}}"
)

// guardCommand acts on the session and the pane of the hook that runs it, as the user's commands there do.
var guardCommand = commandList(
	command("if", "-F", sessionAtRisk, "set destroy-unattached off"),
	command("if", "-F", serverAtRisk, commandList("set -s exit-empty off", "set -s exit-unattached off", command(noSavedSessions...))),
	command("if", "-F", paneAtRisk, "set -p remain-on-exit on"),
)

// subscribeToRisks has tmux report within a second that a setting needs the guard. That covers
// the hooks which are not in guardedHooks.
var subscribeToRisks = command("refresh-client", "-B", guardAlias+"::#{||:"+sessionAtRisk+","+serverAtRisk+"}")

// guardedHooks run the guard last. The first covers every command except those of other
// hooks. The rest are where people set options for a new session, client or window.
var guardedHooks = []string{
	"after-set-option", "session-created", "after-new-session", "client-attached", "client-detached",
	"client-session-changed", "window-linked", "after-new-window",
}

// installGuard returns the commands that define the guard and hook it in.
func installGuard() [][]string {
	var hooks [][]string
	var again []string
	for _, hook := range guardedHooks {
		set := []string{"set-hook", "-g", hook + "[99]", guardAlias}
		hooks = append(hooks, set)
		again = append(again, command(set...))
	}
	return slices.Concat(
		[][]string{noSavedSessions, {"set", "-s", "command-alias[99]", guardAlias + "=" + guardCommand}},
		hooks,
		// A plain set-hook, as in a tmux.conf that is read again, drops a hook's other commands.
		[][]string{{"set-hook", "-g", "after-set-hook[99]", command("if", "-F", "#{hook_flag_g}", commandList(again...))}},
	)
}
