#!/bin/sh
# Usage: dist.sh OS_ARCH.tar.gz|linux_ARCH.deb...
# `make dist` runs this, with VERSION and BUILD set and bin/crux built.
set -eu
umask 022

need() {
	command -v "$1" >/dev/null || {
		echo "make dist needs $1, as on Debian; PACKAGES=linux_amd64.tar.gz builds one archive alone" >&2
		exit 1
	}
}
need sha256sum
case $* in *.deb*) need dpkg-deb ;; esac

# Every file gets the commit's time, so that two builds of one commit are identical.
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
mkdir "$work/dist"
packaging/lay-out.sh "$work/$(go env GOHOSTOS)_$(go env GOHOSTARCH)"

# archive leaves out the entries for folders. Otherwise, unpacking it over ~/.local would change their modes.
archive() {
	(cd "$work/$platform" && find bin share -type f | LC_ALL=C sort |
		tar --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" --transform="s,^,crux_${version}_$platform/," -T - -czf "$1")
}

deb() {
	root=$work/deb_$platform
	mkdir -p "$root/DEBIAN"
	cp -R "$work/$platform" "$root/usr"
	mkdir "$root/usr/lib"
	mv "$root/usr/share/systemd" "$root/usr/lib/"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root/usr/share/man/man1/crux.1"
# A Debian version must start with a digit. A commit's hash does not sort, so the commit's time goes before it.
	case $VERSION in
	v[0-9]* | [0-9]*.*) number=$version ;;
	*) number=0~$SOURCE_DATE_EPOCH.$version ;;
	esac
	cat >"$root/DEBIAN/control" <<-END
		Package: crux
		Version: $(echo "$number" | sed -E 's/-(alpha|beta|rc)/~\1/; s/[^A-Za-z0-9.~]/+/g')
		Architecture: ${platform#*_}
		Maintainer: ${MAINTAINER:-The crux maintainers <crux@example.invalid>}
		Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
		Depends: tmux (>= 3.2)
		Recommends: git
		Section: devel
		Priority: optional
		Description: run a team of coding agents in tmux
		 crux starts coding agents in tmux panes, knows what each is doing, and
		 carries messages and tasks between them.
	END
	dpkg-deb --root-owner-group --build "$root" "$1" >/dev/null
}

version=$(echo "${VERSION#v}" | tr / -)
for package; do
	platform=${package%%.*}
	if [ ! -d "$work/$platform" ]; then
		packaging/lay-out.sh "$work/$platform"
		GOOS=${platform%_*} GOARCH=${platform#*_} sh -c "$BUILD"' -o "$0" ./cmd/crux' "$work/$platform/bin/crux"
	fi
	case $package in
	*.tar.gz) archive "$work/dist/crux_${version}_$package" ;;
	linux_*.deb) deb "$work/dist/crux_${version}_$package" ;;
	*)
		echo "$package is no package; write one like linux_amd64.tar.gz or linux_arm64.deb" >&2
		exit 1
		;;
	esac
done

(cd "$work/dist" && sha256sum crux_* >SHA256SUMS)
rm -rf dist
mv "$work/dist" dist
ls dist
