#!/usr/bin/env bash
# Unpacks one of Debian's Mesa releases, and builds peer.c for it: install.sh FOLDER stable|backports
# The system's own Mesa is left alone.
set -euo pipefail
folder=$1 release=$2
unavailable() { echo "error: this needs Debian's packages"; exit 69; }
command -v apt-get >/dev/null || unavailable
mkdir -p "$folder"
# Several jobs may ask for the same release at once.
exec 9>"$folder/lock"
flock 9

if [ ! -e "$folder/unpacked" ]; then
    echo "==> unpacking Debian's $release Mesa into $folder (under a minute, once)"
    suite=$(. /etc/os-release && echo "${VERSION_CODENAME:-}")
    mirror=$(cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null |
        grep -Eom1 '^(deb|URIs:) .*https?://[^ ]+/debian/?( |$)' | grep -Eo 'https?://[^ ]+' || true)
    [ -n "$mirror" ] || unavailable
    mkdir -p "$folder"/{lists,archives}/partial "$folder/root"
    printf 'deb %s %s main\n' "$mirror" "$suite" "$mirror" "$suite-backports" >"$folder/sources.list"
    # With no record of what is installed, apt fetches every library that Mesa needs.
    : >"$folder/status"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$folder/lists" -o "Dir::State::status=$folder/status"
        -o "Dir::Cache=$folder" -o Debug::NoLocking=1
        -o "Dir::Cache::Archives=$folder/archives" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    [ "$release" = stable ] && from=$suite || from=$suite-backports
    "${apt[@]}" install --download-only --no-install-recommends --yes --target-release "$from" \
        libegl-mesa0 libgl1-mesa-dri libegl1 libopengl0
    (cd "$folder/archives" &&
        "${apt[@]}" download "mesa-drm-shim/$suite-backports" libegl-dev libgl-dev libopengl-dev)
    # The C library must be the one that the system's loader belongs to.
    rm -f "$folder"/archives/libc6_*.deb
    for package in "$folder"/archives/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
    rm -rf "$folder"/{lists,archives,*.bin}
    touch "$folder/unpacked"
fi

ln -sfn "root/usr/lib/$(cc -dumpmachine)" "$folder/lib"
cc -O2 -Wall -Werror -o "$folder/peer.new" "$(dirname "$0")/peer.c" -I"$folder/root/usr/include" \
    -L"$folder/lib" -Wl,-rpath-link,"$folder/lib" -lEGL -lOpenGL
mv "$folder/peer.new" "$folder/peer"
