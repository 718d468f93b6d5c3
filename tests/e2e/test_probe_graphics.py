"""OpenGL and Vulkan objects, on Mesa's software drivers."""

import pytest

from tests.support.actor import ACTOR, assert_changes, blind_spots, soak
from tests.support.harness import target
from tests.support.planted import named

GL, VULKAN = target("actor_gl"), target("actor_vulkan")
WAYS = ["linked", "eglGetProcAddress", "glXGetProcAddress", "dlsym"]


@pytest.fixture(autouse=True)
def software_drivers(plateau):
    plateau.env.update(LIBGL_ALWAYS_SOFTWARE="1", MESA_SHADER_CACHE_DISABLE="true",
                       VK_LOADER_DRIVERS_SELECT="lvp*")


@pytest.mark.parametrize("way", WAYS)
def test_gl_objects_have_their_sizes(plateau, way):
    steps = [("texture 64", 16384), ("upload_again 4", 64 - 16384), ("mipmaps", 16 + 4),
             ("mipmaps", 0), ("proxy", 0), ("delete_texture", -84), ("delete_texture", 0),
             ("compressed", 128), ("cube", 6 * 8 * (64 + 16)), ("delete_texture", -3840),
             ("array", 10 * (64 + 16)), ("buffer 1000", 1000), ("renderbuffer 10", 1600),
             ("delete_others", -2600)]
    seen = assert_changes(plateau, "heap/gl", steps, command=[GL],
                          at_start=[f"start {WAYS.index(way)}", "buffer 1"])
    assert seen.blind_spots == []


def test_gl_objects_belong_to_their_contexts(plateau):
    steps = [("new_context 0", 0), ("delete_texture", 0), ("texture 4", 64), ("end_context", -64),
             ("new_context 1", 0), ("texture 8", 256), ("end_context", 0), ("delete_texture", -256),
             ("terminate", -16)]
    assert_changes(plateau, "heap/gl", steps, command=[GL], at_start=["start 0", "texture 2"])


@pytest.mark.parametrize("by_device", [0, 1])
def test_vulkan_memory(plateau, by_device):
    steps = [("allocate 4096", 4096), ("allocate 100", 100), ("free", -100),
             ("destroy_device", -4097)]
    assert_changes(plateau, "heap/vulkan", steps, command=[VULKAN],
                   at_start=[f"start {by_device}", "allocate 1"])


@pytest.mark.parametrize("program, act, heap, kind, function, rate", [
    (GL, "load_level 64", "gl", "texture", "upload", 16384),
    (GL, "buffer 50000", "gl", "buffer", "act_buffer", 50000),
    (VULKAN, "load_level 65536", "vulkan", "device memory", "act_load_level", 65536),
])
def test_leak_is_reported_once(plateau, program, act, heap, kind, function, rate):
    """These drivers keep the objects in malloc's heap."""
    result = soak(plateau, act, cycles=200, command=[program, "start 1"])
    suspect, = named(result)
    assert (suspect["heap"], suspect["type"], suspect["function"]) == (heap, kind, function)
    assert suspect["rate_per_cycle"] == pytest.approx(rate)
    assert (result.status, blind_spots(result)) == (1, [])
    assert function in result.json["headline"] and "too" not in result.json["headline"]

    (plateau.folder / "known").write_text(suspect["suppression"])
    assert soak(plateau, act, "--suppress", "known", command=[program, "start 1"]).status == 0


@pytest.mark.parametrize("program", [GL, VULKAN])
def test_healthy_twin_is_bounded(plateau, program):
    assert soak(plateau, "load_level 0", command=[program, "start 1"]).status == 0


def test_program_without_graphics_has_no_such_series(plateau):
    names = [series["name"] for series in soak(plateau, "rest", command=[ACTOR]).json["series"]]
    assert [name for name in names if name.startswith("heap/")] == \
        ["heap/malloc", "heap/mmap", "heap/stacks"]
