// Package agents embeds the built-in Lua connectors and the libraries that every connector can require.
//
// acp.lua is the smallest connector. praxis/helpers.lua and praxis/devtools.lua are the documented libraries,
// and praxis/builtin holds the code that the built-in connectors share. A user's edited copy of a built-in also
// calls that code, so keep the names of what its modules export.
package agents

import "embed"

// Files holds each connector as SHORT_NAME.lua, and each library under its
// module's path: praxis/helpers.lua for "praxis.helpers".
// types/praxis.lua describes the API to the Lua language server.
//
//go:embed *.lua praxis types
var Files embed.FS
