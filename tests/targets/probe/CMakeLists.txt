# Every call in these programs is meant, so the compiler must not remove or merge any.
add_compile_options(-g -fno-builtin -fno-optimize-sibling-calls)
link_libraries(Threads::Threads)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_ENABLE_EXPORTS ON)

add_library(actor_stage OBJECT stage.c)
add_library(actor_plugin MODULE plugin.cpp)
add_executable(actor heaps.c operators.cpp custom.c processes.c hazards.c walks.c hot.c stress.cpp
               descriptors.c entry_points.c)
add_executable(actor_own_malloc own_malloc.cpp)
add_executable(actor_small hazards.c) # without C++, it fits the usual limit on locked memory
add_executable(actor_gl gl.c)
target_link_libraries(actor_gl PRIVATE EGL OpenGL)
add_executable(actor_vulkan vulkan.c)
target_link_libraries(actor_vulkan PRIVATE vulkan)
foreach(actor actor actor_own_malloc actor_small actor_gl actor_vulkan)
  target_link_libraries(${actor} PRIVATE actor_stage plateau::plateau)
  target_compile_options(${actor} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fsized-deallocation>")
endforeach()
