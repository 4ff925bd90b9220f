package tmux

import "strconv"

// stateColour is the colour of an agent's state: red if it needs a person, green if it is ready, else yellow.
const stateColour = `#{?#{m/r:blocked|error|exited|unknown,#{@crux_state}},red,#{?#{==:#{@crux_state},ready},green,yellow}}`

// windowLabel lists the agents of a window. Labels sit on panes, so they follow
// an agent that a person moves.
const windowLabel = ` #I:#{?#{P:#{@crux_label}},` +
	`#{P:#{?@crux_label,#{@crux_label} #[fg=` + stateColour + `]#{@crux_state}#[fg=default] ,}},#W }`

const leaveHint = " #{prefix} n next · #{prefix} d leave "

// autoSize must run before a new window is made, since that crashes the server if window-size is "manual".
var autoSize = []string{"set", "-gw", "window-size", "latest"}

// serverOptions override the user's tmux.conf where crux depends on a setting.
var serverOptions = [][]string{
	{"set", "-s", "exit-unattached", "off"},
	{"set", "-s", "exit-empty", "off"},
	{"set", "-g", "destroy-unattached", "off"},
	autoSize,
	{"set", "-gw", "window-status-format", windowLabel},
	{"set", "-gw", "window-status-current-format", "#[bold,underscore]" + windowLabel},
	// Agents show their state in colours that "screen" lacks.
	{"if", "-F", "#{==:#{default-terminal},screen}", "set -g default-terminal screen-256color"},
	// Shift+Enter, the clipboard and focus reports pass through to agents.
	{"if", "-F", "#{==:#{extended-keys},off}", "set -s extended-keys on"},
	{"set", "-s", "terminal-features[90]", "xterm*:extkeys"},
	{"set", "-s", "terminal-features[91]", "tmux*:extkeys:clipboard"},
	{"set", "-s", "set-clipboard", "on"},
	{"set", "-s", "focus-events", "on"},
	{"set", "-gqw", "allow-passthrough", "on"},
	countKeys,
	countInterrupts,
	bindInterrupt,
	// Agents show their state in the pane's title.
	{"set", "-gqw", "allow-set-title", "on"},
}

// sessionOptions returns the commands that set a session's options. Set on the session itself,
// they survive a person reloading their tmux.conf.
func sessionOptions(target, title, hint string) [][]string {
	var commands [][]string
	for _, option := range [][2]string{
		{"history-limit", strconv.Itoa(HistoryLimit)},
		{"detach-on-destroy", "on"},
		{"status", "on"},
		{"status-style", "bg=colour236,fg=colour252"},
		{"@crux_title", escapeFormat(title) + " "},
		{"status-left", "#[bold] #{@crux_title}"},
		{"status-left-length", "24"},
		{"status-right", hint},
		{"status-right-length", "48"},
	} {
		commands = append(commands, []string{"set", "-t", target, option[0], option[1]})
	}
	return commands
}
