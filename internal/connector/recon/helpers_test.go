package recon

import (
	"os"
	"testing"

	"crux/internal/connector"
)

// runAssertions runs a Lua file of assertions about praxis.helpers.
func runAssertions(t *testing.T, file, home string) {
	t.Helper()
	source, err := os.ReadFile(file)
	must(t, err)
	script := scriptOf(`local home = "` + home + `"
		local function same(got, want)
			got, want = praxis.json_encode({ got }), praxis.json_encode({ want })
			if got ~= want then error("got " .. got .. ", want " .. want, 2) end
		end ` + string(source))
	_, err = connector.Call(t.Context(), script, "recon", connector.CallOptions{}, nil)
	must(t, err)
}

func TestHelpers(t *testing.T) {
	runAssertions(t, "testdata/helpers.lua", newHome(t, map[string]string{".tool/mcp.json": `{"db": {"command": "db"}}`}))
}

func TestFindExecutable(t *testing.T) {
	const script, node = "#!/usr/bin/env node\n", "#!/bin/sh\necho 1.2.3\n"
	runAssertions(t, "testdata/find.lua", newHome(t, map[string]string{
		"bin/tool": "", "global/tool": "", "own/tool": "", "linked/tool": "-> ../bin/tool", "folder/tool/a": "",
		"nvm/v9.11.2/bin/tool": "", "nvm/v22.9.0/bin/tool": "", "nvm/v22.10.0/bin/tool": "", "nvm/lts": "-> v9.11.2",
		"nvm/v22.10.0/bin/script": script, "nvm/v22.10.0/bin/node": node, "own/script": "-> ../nvm/v22.10.0/bin/script",
	}))
}
