#!/usr/bin/env bash
# Runs mesa.c on Debian's backported Mesa: mesa.sh FOLDER CHIP FILE...
# The packages are unpacked into FOLDER on first use; the system's own Mesa is left alone.
set -euo pipefail
folder=$1 chip=$2
shift 2
libraries=$folder/root/usr/lib/$(cc -dumpmachine)

if [ ! -e "$folder/unpacked" ]; then
    echo "==> unpacking Mesa from Debian's backports into $folder" >&2
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    mirror=$(cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null |
        grep -Eom1 '^(deb|URIs:) .*https?://[^ ]+/debian/?( |$)' | grep -Eo 'https?://[^ ]+' || true)
    [ -n "$mirror" ] || { echo "error: the comparison with Mesa needs Debian" >&2; exit 1; }
    mkdir -p "$folder"/{lists,archives}/partial "$folder/root"
    printf 'deb %s %s main\n' "$mirror" "$release" "$mirror" "$release-backports" >"$folder/sources.list"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o Debug::NoLocking=1
        -o "Dir::Cache::Archives=$folder/archives" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    "${apt[@]}" install --download-only --reinstall --no-install-recommends --yes \
        --target-release "$release-backports" libegl-mesa0 mesa-libgallium mesa-drm-shim \
        libegl1 libegl-dev libgl-dev libopengl0 libopengl-dev >&2
    for package in "$folder"/archives/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
    touch "$folder/unpacked"
fi

cc -O2 -Wall -Werror -o "$folder/peer" "$(dirname "$0")/mesa.c" -I"$folder/root/usr/include" \
    -L"$libraries" -Wl,-rpath-link,"$libraries" -lEGL -lOpenGL
LD_LIBRARY_PATH=$libraries LD_PRELOAD=$libraries/libradeon_noop_drm_shim.so \
    __EGL_VENDOR_LIBRARY_DIRS=$folder/root/usr/share/glvnd/egl_vendor.d \
    MESA_LOADER_DRIVER_OVERRIDE=r600 RADEON_GPU_ID=$chip MESA_SHADER_CACHE_DISABLE=true \
    "$folder/peer" "$@" 2>"$folder/complaints" || { tail -n 5 "$folder/complaints" >&2; exit 1; }
