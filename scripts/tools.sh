# Installs what is missing. Sourced by the other scripts, which then run from the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools="${XDG_CACHE_HOME:-$HOME/.cache}/hamcod/tools"
export PATH="$tools/bin:$HOME/.cargo/bin:$PATH"
hamcod="${CARGO_TARGET_DIR:-target}/release/hamcod"

has() { command -v "$1" >/dev/null; }

fail() {
    echo "$*" >&2
    exit 1
}

# install_packages "what they are for" DEBIAN_PACKAGE...
install_packages() {
    has apt-get || fail "Please install $1, then run this again."
    echo "Installing $1" >&2
    shift
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    # A new machine is often still installing its updates.
    "${as_root[@]}" apt-get install -y -qq -o DPkg::Lock::Timeout=600 "$@"
}

# install_crate CRATE VERSION. Builds it from source.
install_crate() {
    cargo install --locked --debug --root "$tools" "$1@$2"
}

# install_tool CRATE VERSION. A ready-made one saves several minutes.
install_tool() {
    mkdir -p "$tools/bin"
    if has micromamba && micromamba create -qy -p "$tools/conda-$1" -c conda-forge "$1=$2"; then
        ln -sf "$tools/conda-$1/bin/$1" "$tools/bin/$1"
    else
        install_crate "$1" "$2"
    fi
}

has_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] || [ "$(uname)" = Darwin ] ||
        compgen -G '/usr/lib/llvm*/lib/libclang.so*' >/dev/null ||
        compgen -G '/usr/lib*/libclang.so*' >/dev/null
}

need_build_tools() {
    has rustup || fail "Please install Rust from https://rustup.rs, then run this again."
    has c++ && has_libclang ||
        install_packages "a C++ compiler and libclang, for RocksDB" build-essential libclang-dev
    rustup target list --installed | grep -qx wasm32-unknown-unknown ||
        rustup target add wasm32-unknown-unknown

    [[ "$(trunk --version 2>/dev/null)" = "trunk 0.21."* ]] || install_tool trunk 0.21.14

    # The tool and the library must be the very same version.
    local bindgen
    bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/.*"\(.*\)"/\1/p;}' Cargo.lock)
    [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $bindgen" ] ||
        cargo install --locked --debug --root "$tools" --bin wasm-bindgen "wasm-bindgen-cli@$bindgen"
    hash -r
}

need_test_tools() {
    has chromedriver || install_packages "Chromium and ChromeDriver" chromium chromium-driver
    has aiosmtpd && has openssl || install_packages "aiosmtpd and OpenSSL" python3-aiosmtpd openssl
    has zstd || install_packages zstd zstd
    PATH="$PATH:/usr/sbin"
    has nginx || install_packages nginx nginx-light

    export AXE_CORE="$tools/node_modules/axe-core/axe.min.js"
    if [ ! -e "$AXE_CORE" ]; then
        has npm || install_packages "npm, for axe-core" npm
        npm install --silent --no-save --prefix "$tools" axe-core@4.14
    fi
}

# A server from SurrealDB's own crate: unoptimised, and keeping its data in memory, to build quickly.
need_surreal() {
    has surreal && return
    local source="$tools/surreal" version
    version=$(sed -n '/^name = "surrealdb"$/{n;s/.*"\(.*\)"/\1/p;}' Cargo.lock)
    mkdir -p "$source/src"
    cat >"$source/Cargo.toml" <<END
package = { name = "surreal", version = "0.0.0", edition = "2024" }
dependencies.surrealdb-server = { version = "=$version", default-features = false, features = ["storage-mem", "cli"] }
profile.dev = { debug = false, debug-assertions = false, incremental = false }
workspace = {}
END
    echo 'fn main() -> std::process::ExitCode {
        surrealdb_server::init(surrealdb_server::core::CommunityComposer())
    }' >"$source/src/main.rs"
    cargo install --debug --root "$tools" --path "$source" --target-dir "$source/target"
    rm -r "$source"
}
