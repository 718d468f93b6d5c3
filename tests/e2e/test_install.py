"""An installed plateau works with its checkout and its build gone."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.harness import BUILD, ROOT, SANITIZED, Plateau

pytestmark = pytest.mark.skipif(SANITIZED, reason="installs a build of its own")

NOBODY = 65534
GAME = """#include <plateau.h>
int main(void) { plateau_cycle("town"); return 0; }
"""


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(build, prefix):
    sh("cmake", "--install", build, "--prefix", prefix)


def unpack_package(build, root):
    sh("cpack", "-G", "DEB", "--config", build / "CPackConfig.cmake", "-B", root / "package",
       "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none", cwd=root)
    package, = (root / "package").glob("plateau_*.deb")
    sh("dpkg", "-x", package, root)
    return sh("dpkg-deb", "--field", package, "Depends")


def assert_finds_the_planted_leak(prefix, folder):
    """As an ordinary user, in a locale that writes numbers with commas."""
    folder.mkdir()
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    if user:
        os.chown(folder, NOBODY, NOBODY)
    runner = Plateau(folder)
    runner.env = {"PATH": os.defpath, "LC_ALL": "de_DE.UTF-8"}
    demo = runner.spawn(prefix / "bin/plateau", "demo", "--hold", 0, "--format", "json",
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, **user)
    found = runner.finish(demo).json
    assert found["verdict"] == "leak"
    assert found["suspects"][0]["frames"][0]["function"] == "plant_tree"


@pytest.fixture
def shared_folder():
    """One that another user can enter, with spaces in its path."""
    with tempfile.TemporaryDirectory(prefix="plateau install ") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.mark.long
def test_installs_from_a_clone_and_from_its_package(shared_folder):
    clone, build = shared_folder / "the clone", shared_folder / "the build"
    sh("git", "-c", "safe.directory=*", "clone", "--depth=1", ROOT.as_uri(), clone)
    sh("cmake", "-S", clone, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug")
    sh("cmake", "--build", build, "-j2")
    install(build, shared_folder / "the prefix")
    depends = unpack_package(build, shared_folder)
    shutil.rmtree(clone)
    shutil.rmtree(build)
    for library in ("libuv1", "libsqlite3-0", "libdw1", "liblua5.4-0", "libjansson4"):
        assert library in depends
    for prefix, final in ("the prefix", shared_folder / "the prefix"), ("usr", "/usr"):
        unit = shared_folder / prefix / "lib/systemd/system/plateau@.service"
        assert f'ExecStart="{final}/bin/plateau" daemon' in unit.read_text()
    assert_finds_the_planted_leak(shared_folder / "the prefix", shared_folder / "first night")
    assert_finds_the_planted_leak(shared_folder / "usr", shared_folder / "second night")


def build_game(folder, how_to_get_plateau, *options):
    folder.mkdir()
    (folder / "game.c").write_text(GAME)
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\nproject(game C)\n{how_to_get_plateau}\n"
        "add_executable(game game.c)\ntarget_link_libraries(game plateau::plateau)\n")
    sh("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja",
       "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", *options)
    sh("cmake", "--build", folder / "build")
    sh(folder / "build/game")


def test_header_comes_alone_by_fetchcontent(tmp_path):
    build_game(tmp_path / "game", f'include(FetchContent)\nFetchContent_Declare(plateau SOURCE_DIR'
               f' "{ROOT}")\nFetchContent_MakeAvailable(plateau)')


def test_installed_header_manual_and_completion(tmp_path):
    prefix = tmp_path / "prefix"
    install(BUILD, prefix)
    build_game(tmp_path / "game", "find_package(plateau 0.1 REQUIRED)",
               f"-DCMAKE_PREFIX_PATH={prefix}")
    flags = sh("pkg-config", "--cflags", "plateau",
               env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")})
    sh("cc", *shlex.split(flags), "-fsyntax-only", tmp_path / "game/game.c")

    assert "\\-\\-until HH:MM" in (prefix / "share/man/man1/plateau.1").read_text()
    complete = ('. "$0/share/bash-completion/completions/plateau"; COMP_WORDS=(plateau "$@");'
                ' COMP_CWORD=$#; _plateau "$0/bin/plateau"; echo "${COMPREPLY[*]}"')
    assert sh("bash", "-c", complete, prefix, "ju") == "judge\n"
    assert sh("bash", "-c", complete, prefix, "run", "--dur") == "--duration\n"
    for pattern in ("share/plateau/**/redis.lua", "lib/systemd/**/plateau*.service",
                    "share/zsh/*/_plateau", "include/pix3.h"):
        assert list(prefix.glob(pattern)), pattern
