// Package agents embeds the built-in Lua connectors and the libraries that
// every connector can require.
package agents

import "embed"

// Files holds each connector as SHORT_NAME.lua, and each library under its
// module's path: praxis/helpers.lua for "praxis.helpers".
// types/praxis.lua describes the API to the Lua language server.
//
//go:embed *.lua praxis types
var Files embed.FS
