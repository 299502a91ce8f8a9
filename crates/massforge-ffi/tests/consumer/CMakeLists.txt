# A game's project. With CHECKOUT it takes massforge as a subdirectory, and otherwise as a package.
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C CXX)

if(CHECKOUT)
  add_subdirectory("${CHECKOUT}" massforge)
else()
  find_package(massforge CONFIG REQUIRED)
endif()

add_executable(with_static ../../examples/fight.c)
target_link_libraries(with_static PRIVATE massforge::static)

add_executable(with_shared ../../examples/fight.cpp)
target_compile_features(with_shared PRIVATE cxx_std_17)
target_link_libraries(with_shared PRIVATE massforge::shared)
