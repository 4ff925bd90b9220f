// Package config finds, validates and watches a project's team file, .crux/config.yaml.
// Loading runs no program, so it is safe in a project that was just cloned.
//
// Start with config.go, which has the loaded types, and keys.go, which lists every key.
//
// # Adding a key
//
// Add a field, either to [Config] or one of its sections in config.go, or for a key of an
// agent to [types.AgentConfig]. Then add one row to the section's list in keys.go:
//
//	{name: "idle_timeout", defaultValue: "15m", bind: durationVar(&a.IdleTimeout, 0)},
//
// That row gives the key its default, its error messages, its CRUX_* override and its
// entry in `crux schema`. bindings.go has durationVar and the functions for other types.
//
// Now run the tests:
//
//	go test ./internal/config ./internal/cluster/node
//
// They fail until the rest is done, and each failure says what to add:
//
//   - a row in docs/configuration.md, from which the schema also takes its description;
//   - the key's value in TestEveryKey, if its default is not the zero value;
//   - for a key of an agent, whether a node can safely accept it from its hub.
//
// In a running team, a new key takes effect at `crux reload`, and `crux status` lists the
// change until then. Two kinds of key need one more step, which no test asks for:
//
//   - If the agent's program must be restarted for a change to take effect, add the field
//     to settingsHash in internal/runner/pane/launch.go. Count it there only if it is set,
//     or an upgrade of crux would restart every agent.
//   - To apply a change as soon as the file is saved, add it to applyLiveChanges in
//     reload.go. It must not be able to give an agent more power, since agents can edit
//     the file.
package config
