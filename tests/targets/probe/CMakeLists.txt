# Every call in these programs is meant, so the compiler must not remove or merge any.
add_compile_options(-g -fno-builtin -fno-optimize-sibling-calls)
link_libraries(Threads::Threads)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_ENABLE_EXPORTS ON)

add_library(actor_stage OBJECT stage.c)
add_library(actor_plugin MODULE plugin.cpp)
add_executable(actor heaps.c operators.cpp custom.c processes.c hazards.c walks.c hot.c stress.cpp)
add_executable(actor_own_malloc own_malloc.cpp)
add_executable(actor_small hazards.c) # without C++, it fits the usual limit on locked memory
foreach(actor actor actor_own_malloc actor_small)
  target_link_libraries(${actor} PRIVATE actor_stage plateau::plateau)
  target_compile_options(${actor} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fsized-deallocation>")
endforeach()
