"""Names from DWARF and PDB files, and only from those of the same build."""

import shutil
import struct
import subprocess

import pytest

from tests.support.harness import target
from tests.support.puppet import PUPPET, driven


def copy_build(plateau, program):
    """Without its debug files. The PDB's own path, which a program holds, is spoilt."""
    folder = plateau.folder / "game"
    folder.mkdir()
    shutil.copy(program.with_name("middleware.dll"), folder)
    (folder / "puppet.exe").write_bytes(program.read_bytes().replace(b"bin/pdb/", b"bin/xxx/"))
    return folder / "puppet.exe"


def functions(result):
    return [frame["function"] for frame in result.json["suspects"][0]["frames"]
            if frame["module"] == "puppet.exe"]


def soak(plateau, program):
    return plateau(*driven("actors 16", "--cycles", 60, command=[program]))


@pytest.mark.parametrize("program", [PUPPET, target("pdb/puppet")])
def test_frames_are_those_of_llvm_symbolizer(plateau, program):
    plateau(*driven("fiber 1", "--cycles", 3, at_start=["churn 1"], command=[program]))
    rows = plateau.query(
        "SELECT l.address, f.function, f.line FROM frames f"
        " JOIN locations l ON (l.run_id, l.number) = (f.run_id, f.location)"
        " JOIN modules m ON (m.run_id, m.number) = (l.run_id, l.module)"
        " WHERE m.path LIKE '%puppet.exe' AND f.file LIKE '%targets/windows%'"
        " ORDER BY l.address, f.depth")
    offsets = sorted({offset for offset, _, _ in rows})
    lines = subprocess.run(
        ["llvm-symbolizer", "--relative-address", "--functions=short", f"--obj={program}",
         *(hex(offset - 1) for offset in offsets)], capture_output=True, text=True).stdout.split()
    assert len(offsets) >= 4
    assert [row[1:] for row in rows] == [
        (name, int(place.split(":")[-2])) for name, place in zip(lines[::2], lines[1::2])]


def other_guid(pdb):
    program = target("pdb/puppet").read_bytes()
    guid = program[program.index(b"RSDS") + 4:][:16]
    return pdb.replace(guid, guid[::-1])


def other_age(pdb):
    start = struct.pack("<iII", -1, 19990903, 1)  # of the stream of debug information
    assert pdb.count(start) == 1
    return pdb.replace(start, start[:8] + struct.pack("<I", 2))


@pytest.mark.parametrize("change", [other_guid, other_age])
def test_pdb_of_another_build_is_refused_and_the_right_one_added_later(plateau, change):
    program = copy_build(plateau, target("pdb/puppet"))
    subprocess.run(["llvm-strip", "--strip-all", program], check=True)
    program.with_suffix(".pdb").write_bytes(change(target("pdb/puppet.pdb").read_bytes()))
    assert set(functions(soak(plateau, program))) == {None}
    assert "puppet.pdb belongs to another build" in " ".join(plateau("report").out.split())
    (plateau.folder / "archive/1").mkdir(parents=True)
    shutil.copy(target("pdb/puppet.pdb"), plateau.folder / "archive/1")
    later = plateau("report", "--format", "json", "--debug-dir", "archive")
    assert functions(later)[:2] == ["copy_name", "spawn_actors"]


def test_dwarf_is_added_later_even_after_a_rebuild(plateau):
    program = copy_build(plateau, PUPPET)
    (plateau.folder / "archive").mkdir()
    subprocess.run(["x86_64-w64-mingw32-objcopy", "--only-keep-debug", program,
                    plateau.folder / "archive/any.debug"], check=True)
    subprocess.run(["x86_64-w64-mingw32-strip", "--strip-debug", program], check=True)
    assert functions(soak(plateau, program))[0] == "spawn_actors"  # from the symbol table
    shutil.copy(target("stress"), program)
    later = plateau("report", "--format", "json", "--debug-dir", "archive")
    assert functions(later)[:2] == ["copy_name", "spawn_actors"]
