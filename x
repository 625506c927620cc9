#!/usr/bin/env bash
# Builds, serves and tests Slotscope. Whatever is missing is installed on first use.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

usage() {
    cat <<'END'
usage: ./x COMMAND

  serve [--quick] [--port N]   build the site and serve it on loopback
  build [--quick] [PART...]    build the site into dist/ (parts: static worker app starter)
  package                      make package/: the site, and the command with the site inside
  test [--quick] [SUITE...]    run the linters and tests (suites: lint native wasm browser release;
                               install runs only when it is named)
  bench [FOLDER [PART...]]     measure the compiler beside Mesa, and the page (parts: speed page scaling)
  fuzz [COUNT [FIRST_SEED]]    check generated programs on every target (1000 by default)
  fuzz-readers [SECONDS [READER...]]
                               fuzz each reader of text and words (600 seconds by default)
  screenshot [--quick]         remake docs/screenshot.png
  run PROGRAM [ARGUMENT...]    run a program, such as cargo, with the project's tools on PATH

--quick leaves the WebAssembly unoptimised, which builds much faster.
Tools are kept in ${XDG_CACHE_HOME:-~/.cache}/slotscope.
END
}

cache=${XDG_CACHE_HOME:-$HOME/.cache}/slotscope
wasm_target=wasm32-unknown-unknown
conda_rust_version=1.96.0
cargo_fuzz_version=0.13.2
quick=
export PATH=$cache/tools/bin:$PWD/node_modules/.bin:$PATH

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
        say "installing Rust $conda_rust_version and binaryen from conda-forge into $cache/rust"
        micromamba create --yes --quiet --prefix "$cache/rust" --channel conda-forge \
            "rust=$conda_rust_version" "rust-std-$wasm_target=$conda_rust_version" binaryen
    fi
    if [ -d "$cache/rust/lib/rustlib/$wasm_target" ]; then
        PATH=$cache/rust/bin:$PATH
    elif have rustup; then
        say "installing Rust's $wasm_target target with rustup"
        rustup target add $wasm_target
    fi
    rust_has_wasm || fail "no Rust with the $wasm_target target: install rustup or micromamba"
}

install_crate() {
    say "installing $1 $2 into $cache/tools"
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --force --debug --root "$cache/tools" \
        "$1" --version "$2" "${@:3}"
}

need_wasm_tools() {
    need_rust
    # The command and the library must be of exactly the same version.
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
    if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
        install_crate wasm-bindgen-cli "$version" --no-default-features
    fi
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
        say "installing the packages of package-lock.json into node_modules"
        npm ci --ignore-scripts --loglevel error
        cp package-lock.json node_modules/.installed-lock.json
    fi
}

find_chromium() {
    command -v chromium || command -v chromium-browser || command -v google-chrome
}

need_chromium() {
    if [ -z "${CHROMIUM:-}" ]; then
        find_chromium >/dev/null || apt_install chromium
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

build_static() {
    need_node_modules
    say "bundling the styles and the browser glue"
    rm -rf dist/fonts dist/chunks dist/examples dist/lessons dist/faults
    mkdir -p dist
    for item in static/*; do [ "$item" = static/styles ] || cp -R "$item" dist/; done
    esbuild page=web/glue/page.ts editor=web/glue/editor.ts worker=web/glue/worker.ts \
        style=static/styles/index.css --bundle --minify --format=esm --outdir=dist \
        --splitting '--chunk-names=chunks/[name]-[hash]' \
        '--external:*/pkg/app.js' '--external:*/pkg/worker.js' '--external:*/pkg/starter.js' \
        "--define:HAS_STARTER=$([ -z "$quick" ] && echo true || echo false)" \
        '--external:*.woff2' --log-level=warning
    node web/fonts.js dist/fonts
}

# build_module NAME CRATE PROFILE WASM_OPT_LEVEL [WASM_BINDGEN_FLAG...]
build_module() {
    need_wasm_tools
    local name=$1 crate=slotscope_$2 profile=$3 level=$4
    [ -z "$quick" ] || profile=wasm-quick
    say "building the $name as WebAssembly (profile $profile)"
    cargo build --locked --lib --package "slotscope-$2" --target $wasm_target --profile "$profile"
    local built=${CARGO_TARGET_DIR:-target}/$wasm_target/$profile
    local module=$built/$name/${name}_bg.wasm
    if ! [ "$built/$name.done" -nt "$built/$crate.wasm" ]; then
        wasm-bindgen --target web --out-dir "$built/$name" --out-name "$name" "${@:5}" "$built/$crate.wasm"
        rm -f "$module.d.ts"
        [ -n "$quick" ] || optimise "$level" "$module"
        touch "$built/$name.done"
    fi
    mkdir -p dist/pkg
    cp "$built/$name"/* dist/pkg/
}

optimise() {
    if have wasm-opt; then
        # Like functions side by side compress better.
        wasm-opt "$1" --one-caller-inline-max-function-size 0 --reorder-functions-by-name "$2" -o "$2"
    else
        say "binaryen's wasm-opt is not installed, so the site is larger than it need be"
    fi
}

# The compiler for the Mali-400's fragment shaders alone.
build_starter() {
    CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/starter RUSTFLAGS="${RUSTFLAGS:-} --cfg starter" \
        build_module starter worker wasm-small -Oz --no-typescript
}

build() {
    [ $# -gt 0 ] || set -- static worker app starter
    local worker=
    for part; do
        case $part in
            static) build_static ;;
            app) build_module app app wasm-small -Oz --no-typescript ;;
            worker)
                # Link-time optimisation uses one core, so the other parts go on beside it.
                need_wasm_tools
                build_module worker worker wasm -O2 &
                worker=$!
                ;;
            starter) [ -n "$quick" ] || build_starter ;;
            *) fail "no part of the site is called '$part'" ;;
        esac
    done
    [ -z "$worker" ] || wait "$worker"
    need_node_modules
    # The starter takes the list of targets from the whole compiler.
    [ -n "$quick" ] || [ ! -e dist/pkg/worker.js ] || node web/catalog.js dist/pkg
    node web/seal.js dist
}

# A folder for any static host, and the command with that folder inside it.
package() {
    rm -rf dist
    build
    # Untouched files leave the command as it was built.
    if ! diff -rq dist package/site >/dev/null 2>&1; then
        rm -rf package
        mkdir package
        cp -R dist package/site
    fi
    say "building the command, with the site inside"
    SLOTSCOPE_SITE=package/site cargo build --locked --release --features site
    cp "${CARGO_TARGET_DIR:-target}/release/slotscope" LICENSE package/
    say "made package/site and package/slotscope"
}

# Sets SLOTSCOPE to the command's path.
build_command() {
    need_rust
    say "building the command"
    cargo build --locked
    export SLOTSCOPE=${CARGO_TARGET_DIR:-$PWD/target}/debug/slotscope
}

# --- Tests ---

packaging=
package_log=${CARGO_TARGET_DIR:-target}/package.log

# The optimised builds are long and use one core each, so they run beside the earlier suites.
start_package() {
    need_wasm_tools
    need_node_modules
    say "packaging in the background; see $package_log"
    mkdir -p "$(dirname "$package_log")"
    # In a process group of its own, so that all of it can be stopped if a suite fails.
    set -m
    package </dev/null >"$package_log" 2>&1 &
    packaging=$!
    set +m
    trap 'kill -- "-$packaging" 2>/dev/null || true' EXIT
}

await_package() {
    [ "$packaging" != finished ] || return 0
    wait "$packaging" || { cat "$package_log" >&2; fail "packaging failed"; }
    trap - EXIT
    packaging=finished
}

test_lint() {
    need_rust
    need_node_modules
    say "rustfmt"
    cargo fmt --all --check
    rustfmt --edition 2024 --check .fuzz/fuzz_targets/*.rs
    say "clippy, native"
    cargo clippy --locked --workspace --exclude slotscope-app --exclude slotscope-worker --all-targets -- -D warnings
    say "clippy, WebAssembly"
    cargo clippy --locked --package slotscope-app --package slotscope-worker --all-targets \
        --target $wasm_target --profile wasm-quick -- -D warnings
    cargo clippy --locked --package slotscope-worker --no-deps \
        --target $wasm_target --profile wasm-quick -- --cfg starter -D warnings
    say "Prettier, tsc and ESLint"
    prettier --log-level warn --check benches/*.ts e2e web/glue web/*.js eslint.config.js
    tsc --project web/glue
    tsc --project benches
    tsc --project e2e
    eslint --max-warnings 0 .
}

test_native() {
    need_rust
    # The Metal tests compile their output as C++, which takes a Clang with half floats.
    have clang++-19 || { ! have apt-get && have clang++; } || apt_install clang-19
    say "native tests"
    cargo test --locked --workspace --exclude slotscope-app --exclude slotscope-worker
}

# Rust 1.95 and 1.96 can miscompile, from opt-level 2, a comparison with a constant that is used as a
# number and then branched on. So the command that users build is tested too.
test_release() {
    await_package
    say "the command's tests, on the packaged command"
    SLOTSCOPE_COMMAND=$PWD/package/slotscope cargo test --locked --test command_line
}

# Installs from the package, and from the last commit as from a git URL, and tries each elsewhere.
test_install() {
    await_package
    local root
    root=$(mktemp -d)
    say "cargo install --git"
    # Unoptimised, which saves ten minutes and takes the same steps.
    cargo install --quiet --locked --debug --config profile.dev.opt-level=0 --features site \
        --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$root" \
        --target-dir "${CARGO_TARGET_DIR:-$PWD/target}/install"
    cp -R package "$root/"
    need_chromium
    INSTALLED=$root playwright test --config e2e --project installed
    rm -rf "$root"
}

test_wasm() {
    need_wasm_tools
    need_node_modules
    say "WebAssembly tests"
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER=wasm-bindgen-test-runner cargo test --locked --lib \
        --package slotscope-app --package slotscope-worker --target $wasm_target --profile wasm-quick
}

playwright_project() {
    need_chromium
    if [ -n "$packaging" ]; then await_package; else build; fi
    build_command
    say "Playwright: $1"
    playwright test --config e2e --project "$1"
}

run_tests() {
    [ $# -gt 0 ] || set -- lint native wasm browser release
    case " $* " in *" release "* | *" install "*) start_package ;; esac
    for suite; do
        case $suite in
            lint | native | wasm | release | install) "test_$suite" ;;
            browser) need_firefox; playwright_project browser ;;
            *) fail "no test suite is called '$suite'" ;;
        esac
    done
}

# --- Measuring ---

bench() {
    local folder=${1:-../shared/corpus/apps}
    [ -d "$folder" ] || fail "there is no folder $folder: name one that holds .shader_test files"
    need_node_modules
    need_chromium
    build
    build_command
    say "measuring"
    esbuild benches/run.ts --bundle --packages=external --platform=node --format=esm \
        --outfile=target/bench.js --log-level=warning
    node target/bench.js "$folder" "$cache/mesa" "${@:2}"
}

fuzz() {
    need_rust
    cargo run --locked --release -- fuzz "${1:-1000}" --first-seed "${2:-0}"
}

fuzz_readers() {
    need_rust
    have cargo-fuzz || install_crate cargo-fuzz $cargo_fuzz_version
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
    build) build "$@" ;;
    serve)
        build
        build_command
        exec "$SLOTSCOPE" serve --site dist "$@"
        ;;
    test) run_tests "$@" ;;
    bench | fuzz | package) "$command" "$@" ;;
    fuzz-readers) fuzz_readers "$@" ;;
    screenshot) playwright_project screenshot ;;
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
