#!/bin/sh
# Usage: lay-out.sh PREFIX
# Installs bin/crux with its manual, completions, schema and service file. Run it from the repository's root.
set -eu
umask 022
prefix=${1:?name the folder to install into}

# put FILE [MODE] writes standard input to a new file and renames that, so a running crux is not overwritten.
put() {
	mkdir -p "$(dirname "$prefix/$1")"
	cat >"$prefix/$1.new"
	chmod "${2:-644}" "$prefix/$1.new"
	mv -f "$prefix/$1.new" "$prefix/$1"
}

# generate FILE ARG... saves the output of crux. It stops if crux fails, which a pipe would hide.
generate() {
	file=$1
	shift
	text=$(bin/crux "$@")
	printf '%s\n' "$text" | put "$file"
}

put bin/crux 755 <bin/crux
generate share/man/man1/crux.1 man
generate share/bash-completion/completions/crux completion bash
generate share/zsh/site-functions/_crux completion zsh
generate share/fish/vendor_completions.d/crux.fish completion fish
generate share/crux/config.schema.json schema
put share/systemd/user/crux@.service <packaging/crux@.service
for page in README.md CHANGELOG.md CONTRIBUTING.md docs/*.md docs/*/*; do
	put "share/doc/crux/$page" <"$page"
done
