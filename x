#!/usr/bin/env bash
# Builds, serves and tests Slotscope. Whatever is missing is installed on first use.
set -euo pipefail
# This runs once for each shader, and its file is relative to the caller's folder.
[ "${1:-}" != mesa ] || exec "$(dirname "${BASH_SOURCE[0]}")/e2e/mesa/run.sh" "${@:2}"
cd "$(dirname "${BASH_SOURCE[0]}")"

usage() {
    cat <<'END'
usage: ./x COMMAND

  serve [--quick] [--port N]   build the site and serve it on loopback
  build [--quick] [PART...]    build the site into dist/ (parts: static worker app)
  package                      make package/: the fully optimised site, and the command with it inside
  test [--quick] [SUITE...]    run the linters and tests (suites: lint native wasm install browser release)
  bench [FOLDER [PART...]]     measure the compiler beside Mesa, and the page (parts: speed page scaling mutation)
  fuzz [COUNT [FIRST_SEED]]    check generated programs on every target (1000 by default)
  fuzz-readers [SECONDS [READER...]]
                               fuzz each reader of text and words (600 seconds by default)
  mesa [--stable] [--chip NAME] [--steps] [FILE]
                               set up Debian's Mesa, and print its r600 log for a .shader_test
  screenshot [--quick]         remake docs/screenshot.png
  run PROGRAM [ARGUMENT...]    run a program, such as cargo, with the project's tools on PATH

--quick leaves the WebAssembly unoptimised, which builds faster and runs slower.
The browser tests, bench and screenshot use the package, unless they are given --quick or
SLOTSCOPE_SITE names a built site, such as dist.
SLOTSCOPE_ADDRESS is the public address of the site that is built. Its links then point there.
Tools are kept in ${XDG_CACHE_HOME:-~/.cache}/slotscope.
END
}

cache=${XDG_CACHE_HOME:-$HOME/.cache}/slotscope
wasm_target=wasm32-unknown-unknown
conda_rust_version=1.96.0
wasm_pack_version=0.14.0
cargo_fuzz_version=0.13.2
target_dir=${CARGO_TARGET_DIR:-$PWD/target}
quick=
export PATH=$cache/tools/bin:$cache/wasm-pack/bin:$cache/actionlint/bin:$PWD/node_modules/.bin:$PATH

# The page's two crates build only for WebAssembly. All others are linted and tested natively.
wasm_crates=(--package slotscope-app --package slotscope-worker)
native_crates=(--workspace --exclude slotscope-app --exclude slotscope-worker)

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# --- Tools ---

rust_has_wasm() {
    have rustc && [ -d "$(rustc --print target-libdir --target $wasm_target 2>/dev/null)" ]
}

need_rust() {
    rust_has_wasm && return
    if [ ! -d "$cache/rust/lib/rustlib/$wasm_target" ] && have micromamba; then
        say "installing Rust $conda_rust_version from conda-forge into $cache/rust (under a minute)"
        micromamba create --yes --quiet --prefix "$cache/rust" --channel conda-forge \
            "rust=$conda_rust_version" "rust-std-$wasm_target=$conda_rust_version"
    fi
    if [ -d "$cache/rust/lib/rustlib/$wasm_target" ]; then
        PATH=$cache/rust/bin:$PATH
    elif have rustup; then
        say "installing Rust's $wasm_target target with rustup"
        rustup target add $wasm_target
    fi
    rust_has_wasm || fail "no Rust with the $wasm_target target: install rustup or micromamba"
}

# install_crate NAME VERSION DURATION [FLAG...]
# The tools do little work, so optimising them would cost more time than it saves.
install_crate() {
    say "installing $1 $2 into $cache/tools ($3, once)"
    CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=false \
        cargo install --quiet --force --debug --root "$cache/tools" "$1" --version "$2" "${@:4}"
}

need_wasm_tools() {
    need_rust
    if [ "$(wasm-pack --version 2>/dev/null)" != "wasm-pack $wasm_pack_version" ]; then
        if have micromamba; then
            say "installing wasm-pack and binaryen from conda-forge into $cache/wasm-pack (a few seconds)"
            micromamba create --yes --quiet --prefix "$cache/wasm-pack" --channel conda-forge \
                "wasm-pack=$wasm_pack_version" binaryen
        else
            install_crate wasm-pack $wasm_pack_version "about 2 minutes"
        fi
    fi
    # wasm-pack calls wasm-bindgen, which must have exactly the version of the library.
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
    if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
        install_crate wasm-bindgen-cli "$version" "about 2 minutes" --no-default-features
    fi
}

need_actionlint() {
    have actionlint && return
    have micromamba || fail "please install: actionlint"
    say "installing actionlint from conda-forge into $cache/actionlint (a few seconds)"
    micromamba create --yes --quiet --prefix "$cache/actionlint" --channel conda-forge actionlint
}

apt_install() {
    if ! have apt-get || [ "$(id -u)" != 0 ]; then
        fail "please install: $*"
    fi
    say "installing $* with apt-get"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

need_node_modules() {
    have npm || apt_install nodejs npm
    if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
        say "installing the packages of package-lock.json into node_modules (about 15 seconds)"
        npm ci --ignore-scripts --loglevel error
        cp package-lock.json node_modules/.installed-lock.json
    fi
}

# The headless shell has no browser window to set up, so each test starts sooner.
find_chromium() {
    command -v chromium-headless-shell || command -v chromium ||
        command -v chromium-browser || command -v google-chrome
}

need_chromium() {
    if [ -z "${CHROMIUM:-}" ]; then
        find_chromium >/dev/null || apt_install chromium-headless-shell
        CHROMIUM=$(find_chromium)
    fi
    export CHROMIUM
}

need_firefox() {
    if [ -z "${FIREFOX:-}" ]; then
        have firefox || have firefox-esr || apt_install firefox-esr
        FIREFOX=$(command -v firefox-esr || command -v firefox)
    fi
    export FIREFOX
}

# --- The site ---

# Where the site is built.
site=dist

bundle() {
    esbuild "$@" --bundle --minify --format=esm --outdir="$site" --log-level=warning
}

build_static() {
    say "bundling the styles and the browser glue (a few seconds)"
    rm -rf "$site"/{fonts,chunks,examples,lessons,faults,manual}
    for item in static/*; do [ "$item" = static/styles ] || cp -R "$item" "$site/"; done
    bundle page=web/glue/page.ts editor=web/glue/editor.ts style=static/styles/index.css \
        --splitting '--chunk-names=chunks/[name]-[hash]' '--external:*/pkg/app.js' '--external:*.woff2'
    bundle manual=web/glue/manual.ts manual=static/styles/manual.css '--external:*.woff2'
    node web/manual.js "$site/manual"
    node web/fonts.js "$site/fonts"
}

# build_module PROFILE NAME
# Each module gets a Cargo run of its own, because wasm-pack takes the last module that Cargo reports.
build_module() {
    local profile=$1 name=$2
    local built=$target_dir/$wasm_target/$profile optimise=(--no-opt)
    case $profile in wasm | wasm-small) optimise=() ;; esac
    # wasm-pack repeats wasm-bindgen and wasm-opt even when Cargo had nothing to do. So Cargo runs
    # first, and wasm-pack only if the module changed.
    cargo build --locked --lib --target $wasm_target --profile "$profile" --package "slotscope-$name"
    if ! [ "$built/$name.done" -nt "$built/slotscope_$name.wasm" ]; then
        say "wasm-pack: generating the bindings of the $name"
        wasm-pack --quiet build --mode no-install --target web --no-pack --profile "$profile" \
            --out-dir "$built/$name" --out-name "$name" ${optimise[@]+"${optimise[@]}"} \
            "web/$name" --locked
        touch "$built/$name.done"
    fi
    cp "$built/$name/$name.js" "$built/$name/${name}_bg.wasm" "$site/pkg/"
    [ "$name" != worker ] || cp "$built/worker/worker.d.ts" "$site/pkg/"
}

# Writes the two scripts that depend on the site's other files.
finish_site() {
    local compiler=$site/pkg/worker_bg.wasm
    if [ -e "$compiler" ]; then
        bundle web/glue/worker.ts '--external:*/pkg/worker.js' \
            "--define:COMPILER_BYTES=$(($(wc -c <"$compiler")))"
    fi
    node web/seal.js "$site"
}

build() {
    local part modules=() profile=wasm-dev duration="about 3 minutes"
    [ -z "$quick" ] || profile=wasm-quick duration="about 2 minutes"
    if [ $# = 0 ]; then
        rm -rf "$site"
        set -- static worker app
    fi
    need_node_modules
    mkdir -p "$site/pkg"
    for part; do
        case $part in
            static) build_static ;;
            worker | app) modules+=("$part") ;;
            *) fail "no part of the site is called '$part'" ;;
        esac
    done
    if [ ${#modules[@]} -gt 0 ]; then
        need_wasm_tools
        say "compiling to WebAssembly: ${modules[*]} ($duration on two cores the first time)"
        for part in "${modules[@]}"; do build_module $profile "$part"; done
    fi
    finish_site
}

serve() {
    local port=8400
    case "$# ${1:-}" in
        "0 ") ;;
        "2 --port") port=$2 ;;
        "1 --port="*) port=${1#*=} ;;
        *) fail "usage: ./x serve [--quick] [--port N]" ;;
    esac
    [[ $port =~ ^[0-9]{1,5}$ ]] && [ "$port" -le 65535 ] || fail "'$port' is not a port number"
    [ -d "$target_dir/$wasm_target" ] ||
        say "the first build takes about 5 minutes on two cores; later ones redo only what changed"
    build
    exec node web/serve.js "$site" "$port"
}

# Makes a folder for any static host, and the command with that folder inside it.
package() {
    local site=$target_dir/site worker
    # The release suite searches the MIR for a fault of the Rust compiler.
    local -x RUSTFLAGS="${RUSTFLAGS:-} --emit=mir"
    need_node_modules
    need_wasm_tools
    rm -rf "$site"
    mkdir -p "$site/pkg"
    build_static
    say "compiling to WebAssembly, fully optimised (about 7 minutes on two cores the first time)"
    # Link-time optimisation uses one core, so the two modules are built side by side.
    build_module wasm worker &
    worker=$!
    build_module wasm-small app
    wait "$worker"
    finish_site
    # An unchanged site keeps its timestamps, so that Cargo does not link the command again.
    if ! diff -rq "$site" package/site >/dev/null 2>&1; then
        rm -rf package
        mkdir package
        cp -R "$site" package/site
    fi
    say "building the command, with the site inside (about 6 minutes on two cores the first time)"
    SLOTSCOPE_SITE=package/site cargo build --locked --release --features site
    cp "$target_dir/release/slotscope" LICENSE package/
    say "made package/site and package/slotscope"
}

# --- Tests ---

packaging=
package_log=$target_dir/package.log

# The optimised builds are long and mostly use one core, so they run beside the other suites.
start_package() {
    need_wasm_tools
    need_node_modules
    say "packaging in the background; see $package_log"
    mkdir -p "$(dirname "$package_log")"
    # It gets its own process group, so that all of it can be stopped if a suite fails.
    set -m
    package </dev/null >"$package_log" 2>&1 &
    packaging=$!
    set +m
    trap 'kill -- "-$packaging" 2>/dev/null || true' EXIT
}

# Waits for the background build of the package, or else builds it now.
need_package() {
    case $packaging in
        finished) ;;
        "") package ;;
        *)
            say "waiting for the package"
            wait "$packaging" || { cat "$package_log" >&2; fail "packaging failed"; }
            trap - EXIT
            ;;
    esac
    packaging=finished
}

# Sets SITE and SLOTSCOPE to the site and the command that e2e/ is to drive.
need_product() {
    if [ -n "$quick${SLOTSCOPE_SITE:-}" ]; then
        [ -n "${SLOTSCOPE_SITE:-}" ] || build
        need_rust
        say "building the command"
        cargo build --locked
        export SITE=${SLOTSCOPE_SITE:-$site} SLOTSCOPE=$target_dir/debug/slotscope
    else
        need_package
        export SITE=$PWD/package/site SLOTSCOPE=$PWD/package/slotscope
    fi
}

playwright_project() {
    need_node_modules
    need_chromium
    say "Playwright: $1"
    playwright test --config e2e --project "$1"
}

test_lint() {
    need_rust
    need_node_modules
    say "rustfmt"
    cargo fmt --all --check
    rustfmt --edition 2024 --check .fuzz/fuzz_targets/*.rs
    say "clippy, native"
    cargo clippy --locked "${native_crates[@]}" --all-targets -- -D warnings
    say "clippy, WebAssembly"
    cargo clippy --locked "${wasm_crates[@]}" --all-targets --target $wasm_target \
        --profile wasm-quick -- -D warnings
    say "Prettier, tsc and ESLint"
    prettier --log-level warn --check 'e2e/**/*.ts' web/glue web/*.js eslint.config.js
    tsc --project web/glue
    tsc --project e2e
    eslint --max-warnings 0 .
    say "actionlint"
    need_actionlint
    actionlint .github/workflows/*.yml
}

test_native() {
    need_rust
    # The Metal tests compile their output as C++, which takes a Clang with half floats.
    have clang++-19 || { ! have apt-get && have clang++; } || apt_install clang-19
    say "native tests"
    cargo test --locked "${native_crates[@]}"
}

# Rust 1.95 and 1.96 can miscompile, from opt-level 2, a comparison with a constant that is used as a
# number and then branched on. So the optimised MIR is searched for that, and the command that users
# build is tested too.
test_release() {
    need_rust
    [ "$(uname -sm)" != "Linux x86_64" ] || have valgrind || apt_install valgrind
    need_package
    say "the command's tests, on the packaged command"
    # Selecting the same crates as the native suite reuses its build.
    local modules=$target_dir/$wasm_target
    SLOTSCOPE_MIR=$target_dir/release/deps:$modules/wasm/deps:$modules/wasm-small/deps \
        SLOTSCOPE_COMMAND=$PWD/package/slotscope \
        cargo test --locked "${native_crates[@]}" --test command_line -- --include-ignored
}

# Installs the last commit as from a git URL, copies the package, and tests both outside the checkout.
test_install() {
    need_wasm_tools
    local root
    root=$(mktemp -d)
    say "cargo install --git"
    # Cargo does not notice that a git source has changed, so it would install an earlier commit's build.
    rm -rf "$target_dir"/install/debug/.fingerprint/slotscope*
    # An unoptimised build takes the same steps as a user's, in a fraction of the time.
    env -u SLOTSCOPE_SITE CARGO_INCREMENTAL=0 cargo install --quiet --locked --features site \
        --debug --config profile.dev.opt-level=0 \
        --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$root" --target-dir "$target_dir/install"
    need_package
    cp -R package "$root/"
    INSTALLED=$root playwright_project installed
    rm -rf "$root"
}

test_wasm() {
    need_wasm_tools
    need_node_modules
    say "WebAssembly tests"
    # wasm-pack first builds the tests without naming a target, which would compile them natively too.
    CARGO_BUILD_TARGET=$wasm_target wasm-pack test --node --mode no-install web/worker \
        --locked --profile wasm-quick "${wasm_crates[@]}"
}

test_browser() {
    need_firefox
    need_product
    playwright_project browser
}

run_tests() {
    # The suites that need the package come last, when it has had time to build.
    local suite all=(lint native wasm install browser release)
    [ $# -gt 0 ] || set -- "${all[@]}"
    for suite; do
        [[ " ${all[*]} " == *" $suite "* ]] || fail "no test suite is called '$suite'"
    done
    case " $* " in *" release "* | *" install "*) start_package ;; esac
    for suite; do
        SECONDS=0
        "test_$suite"
        say "$suite passed in $SECONDS seconds"
    done
}

# --- Measuring ---

bench() {
    local folder=${1:-../shared/corpus/apps}
    [ -d "$folder" ] || fail "there is no folder $folder: name one that holds .shader_test files"
    need_node_modules
    need_chromium
    need_product
    need_rust
    say "measuring"
    esbuild e2e/benchmarks/run.ts --bundle --packages=external --platform=node --format=esm \
        --outfile=target/bench.js --log-level=warning
    node target/bench.js "$folder" "${@:2}"
}

fuzz() {
    need_rust
    cargo run --locked --release -- fuzz "${1:-1000}" --first-seed "${2:-0}"
}

fuzz_readers() {
    need_rust
    have cargo-fuzz || install_crate cargo-fuzz $cargo_fuzz_version "under a minute" --locked
    local seconds=${1:-600} fuzz=(--fuzz-dir .fuzz --sanitizer none --codegen-units 16 reader)
    shift || true
    # With no reader named, the fuzzer lists them.
    [ $# -gt 0 ] || mapfile -t readers < <(cargo fuzz run "${fuzz[@]}")
    for reader in "$@" "${readers[@]}"; do
        say "fuzzing $reader for $seconds seconds"
        mkdir -p ".fuzz/corpus/$reader"
        SLOTSCOPE_READER=$reader SLOTSCOPE_CORPUS=.fuzz/corpus/$reader cargo fuzz run "${fuzz[@]}" \
            ".fuzz/corpus/$reader" -- -max_total_time="$seconds" -max_len=8192 -timeout=60
    done
}

command=${1:-}
shift || true
if [ "${1:-}" = --quick ]; then
    quick=true
    shift
fi
case $command in
    test) run_tests "$@" ;;
    bench | build | fuzz | package | serve) "$command" "$@" ;;
    fuzz-readers) fuzz_readers "$@" ;;
    screenshot)
        need_product
        playwright_project screenshot
        ;;
    run)
        need_wasm_tools
        exec "$@"
        ;;
    help | --help | -h) usage ;;
    *)
        usage >&2
        exit 2
        ;;
esac
