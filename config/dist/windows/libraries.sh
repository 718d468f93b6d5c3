#!/usr/bin/env bash
# libraries.sh PREFIX: gets plateau's libraries for 64-bit Windows. The large ones are conda-forge's
# builds; the small ones are cross-built from Debian's sources. What is there already is kept.
# shellcheck disable=SC2317 # the functions are called through `once`
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
prefix=$(realpath -m "$1")
host=x86_64-w64-mingw32
cc=$host-gcc-win32
cflags="-O2 -specs=$prefix/ucrt.specs"
jobs=${PLATEAU_JOBS:-$(nproc)}
SOURCES=(libuv1 jansson lua5.4 libcsv libmicrohttpd tre dwarfutils cmocka zlib)

# Debian's compiler links the old msvcrt.dll. The universal runtime has C99's strftime, and is the
# one that conda-forge's libraries use.
write_specs() {
    "$cc" -dumpspecs | sed -e 's/-lmsvcrt/-lucrt/' -e '/^\*cpp:/{n;s/^/-D_UCRT /}' \
        >"$prefix/ucrt.specs"
}

# describe NAME LIBRARIES [CFLAGS]: for pkg-config
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: 0\nCflags: -I%s %s\nLibs: -L%s %s\n' "$1" "$1" \
        "$prefix/include" "${3:-}" "$prefix/lib" "$2" >"$prefix/lib/pkgconfig/$1.pc"
}

from_conda() {
    command -v micromamba >/dev/null || {
        echo "dev: the Windows build needs micromamba on the PATH" >&2
        exit 1
    }
    local from=$prefix/conda/Library record
    rm -rf "$prefix/conda"
    # The programs are for the tests.
    CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$prefix/conda" --override-channels \
        -c conda-forge --platform win-64 libsqlite libcurl icu pcre2 sqlite python=3.12
    cp -r "$from"/include/{unicode,curl,pcre2.h,sqlite3.h} "$prefix/include"
    cp "$from"/lib/{icuuc,libcurl,pcre2-8,sqlite3}.lib "$prefix/lib"
    describe icu-uc -licuuc
    describe libcurl -llibcurl
    describe libpcre2-8 -lpcre2-8
    describe sqlite3 -lsqlite3
    for record in "$prefix"/conda/conda-meta/{icu,libcurl,libpsl,libssh2,openssl,libzlib,pcre2,vc14_runtime}-[0-9]*.json; do
        cp -rT "$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses" \
            "$prefix/licenses/$(basename "$record" .json)"
    done
}

# The source lists are those of the machine's own packages, kept apart from apt's.
get_sources() {
    local work=$prefix/sources
    rm -rf "$work"
    mkdir -p "$work/lists/partial" "$work/cache"
    # shellcheck disable=SC2016 # these are apt's variables
    apt-get indextargets 'Label: Debian' 'Created-By: Packages' --format \
        'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) $(COMPONENT)' |
        sort -u >"$work/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    cd "$work"
    "${apt[@]}" source "${SOURCES[@]}"
}

with_cmake() {
    cmake -S . -B out -G Ninja --toolchain "$here/toolchain.cmake" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS_RELEASE="-O2 -DNDEBUG" "${@:2}"
    cmake --build out -j "$jobs" --target "$1"
}

with_configure() {
    ./configure --host="$host" CC="$cc" CFLAGS="$cflags" --disable-shared \
        --disable-dependency-tracking "$@"
}

# archive NAME COMPILER_ARGUMENT...
archive() {
    # shellcheck disable=SC2086 # the flags are words
    "$cc" $cflags -c "${@:2}"
    "$host-ar" rcs "$prefix/lib/lib$1.a" ./*.o
}

build_libuv1() {
    with_cmake uv_a -DBUILD_TESTING=OFF
    cp out/libuv*.a "$prefix/lib/libuv.a"
    cp -r include/* "$prefix/include"
    describe libuv "-luv -lws2_32 -lpsapi -liphlpapi -luserenv"
}

build_jansson() {
    with_cmake jansson -DJANSSON_BUILD_DOCS=OFF -DJANSSON_WITHOUT_TESTS=ON -DJANSSON_EXAMPLES=OFF
    cp out/lib/libjansson.a "$prefix/lib"
    cp out/include/*.h "$prefix/include"
    describe jansson -ljansson
}

build_lua5.4() {
    cd src
    rm -f lua.c luac.c
    touch "$prefix/include/lua5.4-deb-multiarch.h" # which Debian's luaconf.h includes
    archive lua -I"$prefix/include" ./*.c
    cp lua.h luaconf.h lualib.h lauxlib.h "$prefix/include"
    describe lua5.4 -llua
}

build_libcsv() {
    archive csv libcsv.c
    cp csv.h "$prefix/include"
}

build_zlib() {
    archive z ./*.c
    cp zlib.h zconf.h "$prefix/include"
    describe zlib -lz
}

build_libmicrohttpd() {
    with_configure --disable-{https,curl,doc,examples,dauth,postprocessor}
    make -j "$jobs" -C src/microhttpd libmicrohttpd.la
    cp src/microhttpd/.libs/libmicrohttpd.a "$prefix/lib"
    cp src/include/microhttpd.h "$prefix/include"
    describe libmicrohttpd "-lmicrohttpd -lws2_32"
}

build_tre() {
    with_configure --disable-{agrep,approx,nls,wchar,multibyte}
    make -j "$jobs" -C lib
    cp lib/.libs/libtre.a "$prefix/lib"
    mkdir -p "$prefix/include/tre"
    cp lib/{tre,tre-config}.h "$prefix/include/tre"
    describe tre -ltre
}

build_dwarfutils() {
    with_configure --disable-libelf
    make -j "$jobs" -C libdwarf libdwarf.la
    cp libdwarf/.libs/libdwarf.a "$prefix/lib"
    cp libdwarf/{dwarf,libdwarf}.h "$prefix/include"
    describe libdwarf "-ldwarf -lz"
}

build_cmocka() {
    with_cmake cmocka-static -DWITH_STATIC_LIB=ON -DWITH_EXAMPLES=OFF
    cp out/src/libcmocka-static.a "$prefix/lib/libcmocka.a"
    cp include/cmocka.h "$prefix/include"
    describe cmocka -lcmocka
}

from_source() {
    cd "$prefix/sources/$1"-*/
    cp debian/copyright "$prefix/licenses/$1"
    "build_$1"
}

# once NAME COMMAND...
once() {
    local log=$prefix/done/$1.log
    [ ! -e "$prefix/done/$1" ] || return 0
    echo "dev: getting $1 for Windows" >&2
    ("${@:2}") >"$log" 2>&1 & # in the background, where a failure is not hidden from set -e
    wait $! || {
        tail -n 30 "$log" >&2
        return 1
    }
    touch "$prefix/done/$1"
}

export PLATEAU_WINDOWS_LIBRARIES=$prefix
mkdir -p "$prefix"/{include,lib/pkgconfig,licenses,done}
once specs write_specs
once conda-forge from_conda &
started=($!)
once sources get_sources
for source in "${SOURCES[@]}"; do
    once "$source" from_source "$source" &
    started+=($!)
done
failed=0
for job in "${started[@]}"; do
    wait "$job" || failed=1
done
exit "$failed"
