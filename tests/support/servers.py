"""Real programs to soak, as ./dev unpacks them. All of them stay on this machine.

A function that ends in _program gives what to put after `--` with the example scenario of that
name, which supplies the arguments. The others give a whole command.
"""

from pathlib import Path

from tests.support.harness import ROOT, SERVERS, free_port

EXAMPLES = ROOT / "scenarios/examples"
REDIS_CLI = SERVERS / "usr/bin/redis-cli"
REDIS_BENCHMARK = SERVERS / "usr/bin/redis-benchmark"

OPENARENA_FLAGS = ["--ready", "Opening IP socket", "--send", "map {}; echo DONE",
                   "--expect", "^DONE", "--fail", "Can't find map"]
OPENARENA_MAPS = "oa_dm1,oa_dm2,oa_dm4"


def _link(link: Path, original: Path) -> str:
    assert original.exists(), f"{original} is missing; run this through ./dev"
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(original)
    return str(link)


def redis_program(folder: Path) -> list[str]:
    """Redis is one binary that goes by the name it was called with."""
    return [_link(folder / "redis-server", SERVERS / "usr/bin/redis-check-rdb")]


def redis(folder: Path, socket: Path, *options: str) -> list[str]:
    """Prints "ready to accept connections" once it listens on the unix socket."""
    return [*redis_program(folder), "--port", "0", "--unixsocket", str(socket), "--save", "",
            "--dir", str(folder), *options]


def nginx_program() -> list[str]:
    return [str(SERVERS / "usr/sbin/nginx")]


def openarena_program() -> list[str]:
    return [str(SERVERS / "usr/lib/ioquake3/ioq3ded"),
            *_settings(com_basegame="baseoa", fs_basepath=SERVERS / "usr/lib/openarena-server")]


def openarena(folder: Path) -> list[str]:
    """For OPENARENA_FLAGS, with --each OPENARENA_MAPS."""
    no_masters = {f"sv_master{n}": '""' for n in range(1, 6)}
    return [*openarena_program(),
            *_settings(fs_homepath=folder / "openarena", dedicated=1, net_ip="127.0.0.1",
                       net_enabled=1, net_port=free_port(), bot_enable=0, **no_masters)]


def _settings(**values: object) -> list[str]:
    return [word for name, value in values.items() for word in ("+set", name, str(value))]


def openttd_program(folder: Path) -> list[str]:
    """OpenTTD looks for its data beside the name it was called with."""
    for data in (SERVERS / "usr/share/games/openttd").iterdir():
        _link(folder / "openttd" / data.name, data)
    return [_link(folder / "openttd/openttd", SERVERS / "usr/games/openttd")]
