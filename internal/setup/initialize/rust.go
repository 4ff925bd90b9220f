package initialize

import "strings"

func (d detector) cargoCommands(dir folder) (r commandSet) {
	if !dir.hasFile("Cargo.toml") {
		return r
	}
	root := dir
	for above := range dir.selfAndParents() {
		if matches(`(?m)^\[workspace[\].]`, above.readFile("Cargo.toml")) {
			root = above
			break
		}
	}
	test := newCommand(dir, "Cargo.toml", "cargo test")
	if strings.Contains(dir.readFile("Cargo.toml"), "[workspace]") {
		test.options = []string{"--workspace"}
	}
	// Cargo always writes a lock file. Have the set-up write it, since crux does not commit
	// what the set-up has written.
	if !d.isLockCommitted(root, "Cargo.lock", "Cargo.toml") {
		r.setup = []command{newCommand(dir, "Cargo.toml", "cargo fetch")}
	}
	r.test = []command{test}
	return r
}
