#!/bin/sh
# Usage: setup.sh GROUP...
# Installs, with apt or Homebrew, the programs of each group that this machine lacks.
# At a terminal it asks first.
set -eu

# A row has a group, a program, its package for apt, and its package for Homebrew.
# A dash stands for no package: Debian's Go is too old, and the rest come with macOS.
needs='
run  go         -              go
run  tmux       tmux           tmux
test git        git            git
test git-crypt  git-crypt      git-crypt
test git-lfs    git-lfs        git-lfs
test ssh-keygen openssh-client -
test cc         gcc            -
test ps         procps         -
test ip         iproute2       -
test python3    python3        python
test sqlite3    sqlite3        sqlite
test chromium   chromium       google-chrome
test node       nodejs         node
test npm        npm            node
lint node       nodejs         node
lint npm        npm            node
lint luacheck   lua-check      luacheck
'

fail() {
	echo "$*" >&2
	exit 1
}

on_path() { command -v "$1" >/dev/null; }

installed() {
	case $1 in
	chromium) on_path chromium || on_path chromium-browser || on_path google-chrome ||
		[ -d '/Applications/Google Chrome.app' ] || [ -d /Applications/Chromium.app ] ;;
	# Only root on Linux can make the network namespaces that ip is for.
	ip) on_path ip || [ "$(uname -s)" != Linux ] || [ "$(id -u)" != 0 ] ;;
	*) on_path "$1" ;;
	esac
}

# add LIST WORD prints the list with the word appended, unless it is there already.
add() {
	case " $1 " in
	*" $2 "*) echo "$1" ;;
	*) echo "${1:+$1 }$2" ;;
	esac
}

# find_missing sets three lists: missing, the programs that are not installed; packages, the
# packages that provide them; and unpackaged, those programs for which there is no package.
find_missing() {
	missing='' packages='' unpackaged=''
	while read -r group program apt brew; do
		case " $groups " in *" $group "*) ;; *) continue ;; esac
		if installed "$program"; then continue; fi
		missing=$(add "$missing" "$program")
		case $manager in
		apt) package=$apt ;;
		brew) package=$brew ;;
		*) package=- ;;
		esac
		if [ "$package" = - ]; then
			unpackaged=$(add "$unpackaged" "$program")
		else
			packages=$(add "$packages" "$package")
		fi
	done <<-END
		$needs
	END
}

confirm() {
	[ -t 0 ] || return 0
	printf 'Missing: %s. Run `%s`? [Y/n] ' "$missing" "$1" >&2
	read -r answer || answer=no
	case $answer in
	'' | [Yy] | [Yy]es) ;;
	*) fail "Nothing was installed. Install $missing, and run make again." ;;
	esac
}

install_with_apt() {
	sudo=''
	if [ "$(id -u)" != 0 ]; then
		on_path sudo || fail "Missing: $missing. As root, run: apt-get install $packages"
		sudo='sudo '
	fi
	confirm "${sudo}apt-get install $packages"
	# One broken package source must not stop the installation from the others.
	$sudo apt-get update -q || true
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy $packages
}

install_with_brew() {
	confirm "brew install $packages"
	brew install $packages
}

groups=${*:?name a group: run, test or lint}
manager=''
if on_path apt-get; then
	manager=apt
elif on_path brew; then
	manager=brew
fi

find_missing
case " $unpackaged " in
'  ') ;;
*' go '*) fail "Missing: $missing. Install Go 1.26 from https://go.dev/dl, and run make again." ;;
*) fail "Missing: $missing. make knows only apt and Homebrew, so install $unpackaged yourself, and run make again." ;;
esac
if [ -n "$packages" ]; then
	"install_with_$manager"
	find_missing
	[ -z "$missing" ] || fail "Still not on PATH: $missing. Add its folder, and run make again."
fi

# Gemini CLI needs a newer Node.js than that of Debian 12 or Ubuntu 24.04.
case " $groups " in *' test '*)
	version=$(node --version)
	major=${version%%.*}
	[ "${major#v}" -ge 20 ] || fail "The tests need Node.js 20 or later, not $version. Install it from https://nodejs.org, and run make again."
	;;
esac
