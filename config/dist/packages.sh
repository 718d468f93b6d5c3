# shellcheck shell=bash disable=SC2034
# The Debian packages that ./dev needs, and how it gets them.

BUILD_PACKAGES=(build-essential cmake ninja-build pkg-config libuv1-dev libsqlite3-dev
    libjansson-dev liblua5.4-dev libdw-dev libelf-dev libcurl4-openssl-dev libmicrohttpd-dev
    libcsv-dev libicu-dev libpcre2-dev zlib1g-dev
    libxcb1-dev libxcb-xtest0-dev libxcb-res0-dev libxkbcommon-dev libiberty-dev)
TEST_PACKAGES=(libcmocka-dev clang-format clang-tidy shellcheck lua-check node-typescript
    python3-pytest python3-pytest-xdist python3-flake8 python3-mypy python3-jsonschema git file
    dpkg-dev chromium-headless-shell fonts-dejavu-core tzdata libjemalloc2 liblzf1
    libtcmalloc-minimal4 libmimalloc2.0 musl-tools bubblewrap
    nodejs lua5.1 lua5.2 lua5.3 lua5.4 luajit ruby libegl-dev libgl-dev libopengl-dev
    libgles2 libgl1-mesa-dri libvulkan-dev mesa-vulkan-drivers xvfb
    libdebuginfod1 libarchive13 clang libc++-dev libc++abi-dev)
LONG_PACKAGES=(qemu-user g++-aarch64-linux-gnu
    default-jdk-headless mpv ffmpeg libfluidsynth3 liblzo2-2 libsdl2-2.0-0 crispy-doom
    freedoom)
BENCH_PACKAGES=(heaptrack sqlite3 lua5.4)
WINDOWS_PACKAGES=(build-essential cmake ninja-build pkg-config dpkg-dev gcc-mingw-w64-x86-64-win32
    g++-mingw-w64-x86-64-win32)
# Without its preloader, Wine fails to start a process whose heap lands on an address that it needs.
WINDOWS_TEST_PACKAGES=(wine wine64 wine64-preloader xvfb libxext6 clang clang-tidy lld llvm
    python3-pytest python3-pytest-xdist python3-jsonschema)

# Installing these would enable a system service, or bring in a toolchain for the sake of one
# program, so they are only unpacked into the build folder.
TEST_SERVERS=(redis-tools nginx prometheus prometheus-alertmanager golang-1.19-go
    golang-1.19-src debuginfod)
LONG_SERVERS=(ioquake3-server openarena-server openarena-data openarena-081-maps openarena-081-misc
    openarena-081-players openarena-081-players-mature openarena-081-textures openarena-085-data
    openarena-088-data openttd openttd-data openttd-opengfx libtomcat10-java)

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    [ -n "${package_lists_updated:-}" ] || as_root apt-get update -qq >&2
    package_lists_updated=1
}

need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: install this distribution's equivalents of: $*" >&2
        return
    fi
    local missing
    mapfile -t missing < <(comm -23 <(printf '%s\n' "$@" | sort -u) <(
        dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
    ))
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "dev: installing ${missing[*]}" >&2
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# unpack_packages ROOT PACKAGE...
unpack_packages() {
    local root=$1 package
    shift
    mkdir -p "$root/unpacked"
    for package in "$@"; do
        [ ! -e "$root/unpacked/$package" ] || continue
        echo "dev: unpacking $package into $root" >&2
        apt-cache show "$package" >/dev/null 2>&1 || update_package_lists
        (cd "$root" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package" &&
            dpkg -x "$package"_*.deb . && rm "$package"_*.deb)
        touch "$root/unpacked/$package"
    done
}
