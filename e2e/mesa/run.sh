#!/usr/bin/env bash
# Runs peer.c on Debian's Mesa, with a stub in the place of the kernel driver. `./x help` has the options.
set -euo pipefail
here=${BASH_SOURCE[0]%/*} release=backports mode=log
chip=${RADEON_GPU_ID:-CYPRESS}
[ -n "${RADEON_GPU_ID:-}" ] || [ "${SLOTSCOPE_TARGET:-}" != cayman ] || chip=CAYMAN
usage() { echo "usage: ./x mesa [--stable] [--chip NAME] [--steps] [FILE]" >&2; exit 2; }
while [[ ${1:-} == --* ]]; do
    case $1 in
        --stable) release=stable ;;
        --chip) [ $# -gt 1 ] || usage; chip=${2^^}; shift ;;
        --steps) export R600_NIR_DEBUG=steps ;;
        --time) mode=time ;;
        *) usage ;;
    esac
    shift
done

folder=${XDG_CACHE_HOME:-$HOME/.cache}/slotscope/mesa-$release
[ "$folder/peer" -nt "$here/peer.c" ] || "$here/install.sh" "$folder" $release >&2
[ $# -gt 0 ] || exit 0
[ $mode = time ] || export R600_DEBUG=${R600_DEBUG:-vs,ps,gs,tcs,tes}
LD_LIBRARY_PATH=$folder/lib LD_PRELOAD=$folder/lib/libradeon_noop_drm_shim.so \
    LIBGL_DRIVERS_PATH=$folder/lib/dri __EGL_VENDOR_LIBRARY_DIRS=$folder/root/usr/share/glvnd/egl_vendor.d \
    MESA_LOADER_DRIVER_OVERRIDE=r600 RADEON_GPU_ID=$chip MESA_SHADER_CACHE_DISABLE=true \
    exec "$folder/peer" $mode "$@"
