# Builds the libraries with cargo, and gives the targets massforge::static and massforge::shared,
# either to a project that adds this folder or, once installed, to find_package(massforge).
cmake_minimum_required(VERSION 3.21)

file(STRINGS ../../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(massforge VERSION ${version} LANGUAGES C)

set(MASSFORGE_FEATURES "" CACHE STRING "Cargo features of massforge-ffi, such as workbooks")
set(MASSFORGE_RUST_TARGET "" CACHE STRING "The Rust target to build for, if not this machine")
set(MASSFORGE_LIBRARY_DIR "" CACHE PATH "Libraries that are already built, to use in place of cargo")

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/massforgeTargets.cmake)

if(MASSFORGE_LIBRARY_DIR)
  set(libraries "${MASSFORGE_LIBRARY_DIR}")
else()
  cmake_path(APPEND PROJECT_BINARY_DIR cargo ${MASSFORGE_RUST_TARGET} release OUTPUT_VARIABLE libraries)
endif()
massforge_import(GLOBAL "${PROJECT_SOURCE_DIR}/include" "${libraries}" "${libraries}")

set(archives "${libraries}/${MASSFORGE_STATIC_FILE}")
if(WIN32)
  list(APPEND archives "${libraries}/${MASSFORGE_IMPORT_FILE}")
endif()
set(shared "${libraries}/${MASSFORGE_SHARED_FILE}")

if(NOT MASSFORGE_LIBRARY_DIR)
  if(CMAKE_CROSSCOMPILING AND NOT MASSFORGE_RUST_TARGET)
    message(FATAL_ERROR "To cross-compile massforge, set MASSFORGE_RUST_TARGET, such as aarch64-linux-android")
  endif()
  find_program(MASSFORGE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
  set(options --release --locked --target-dir "${PROJECT_BINARY_DIR}/cargo" "--features=${MASSFORGE_FEATURES}")
  if(MASSFORGE_RUST_TARGET)
    list(APPEND options --target ${MASSFORGE_RUST_TARGET})
  endif()
  # It always runs, since only cargo knows what is out of date.
  add_custom_target(massforge_cargo ALL
    COMMAND "${MASSFORGE_CARGO}" build ${options}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS ${archives} "${shared}"
    USES_TERMINAL VERBATIM)
  add_dependencies(massforge::static massforge_cargo)
  add_dependencies(massforge::shared massforge_cargo)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(package "${CMAKE_INSTALL_LIBDIR}/cmake/massforge")
  configure_package_config_file(cmake/massforgeConfig.cmake.in massforgeConfig.cmake
    INSTALL_DESTINATION "${package}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
  # A later release of the same major version has all that an earlier one had.
  write_basic_package_version_file(massforgeConfigVersion.cmake COMPATIBILITY SameMajorVersion)

  install(DIRECTORY include/ TYPE INCLUDE)
  install(FILES ${archives} TYPE LIB)
  install(PROGRAMS "${shared}" DESTINATION "$<IF:$<BOOL:${WIN32}>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}>")
  install(FILES cmake/massforgeTargets.cmake
    "${PROJECT_BINARY_DIR}/massforgeConfig.cmake" "${PROJECT_BINARY_DIR}/massforgeConfigVersion.cmake"
    DESTINATION "${package}")
endif()
