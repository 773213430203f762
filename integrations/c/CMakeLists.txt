# Builds the libraries with cargo. Install them and use find_package(vastmap), or use add_subdirectory.
cmake_minimum_required(VERSION 3.20)
project(vastmap VERSION 0.1.0 LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(VASTMAP_HTTP "Open maps by URL" OFF)
set(VASTMAP_RUST_TARGET "" CACHE STRING "The Rust target when cross-compiling, such as aarch64-linux-android")
set(VASTMAP_CARGO_PROFILE release CACHE STRING "release or dev")
set(VASTMAP_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(VASTMAP_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(arguments --locked --profile ${VASTMAP_CARGO_PROFILE} --target-dir "${VASTMAP_CARGO_TARGET_DIR}")
set(built "${VASTMAP_CARGO_TARGET_DIR}")
if(VASTMAP_HTTP)
  list(APPEND arguments --features http)
endif()
if(VASTMAP_RUST_TARGET)
  list(APPEND arguments --target ${VASTMAP_RUST_TARGET})
  string(APPEND built "/${VASTMAP_RUST_TARGET}")
endif()
if(VASTMAP_CARGO_PROFILE STREQUAL "dev")
  string(APPEND built "/debug")
else()
  string(APPEND built "/${VASTMAP_CARGO_PROFILE}")
endif()

include(cmake/targets.cmake)
vastmap_add_targets("${CMAKE_CURRENT_SOURCE_DIR}/include" "${built}" "${built}" GLOBAL)

set(libraries "${built}/${VASTMAP_STATIC_FILE}")
if(WIN32)
  list(APPEND libraries "${built}/${VASTMAP_IMPORT_FILE}")
  set(shared_folder ${CMAKE_INSTALL_BINDIR})
else()
  set(shared_folder ${CMAKE_INSTALL_LIBDIR})
endif()

add_custom_target(vastmap_cargo ALL
  COMMAND "${VASTMAP_CARGO}" build ${arguments}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS ${libraries} "${built}/${VASTMAP_SHARED_FILE}"
  USES_TERMINAL VERBATIM)
add_dependencies(vastmap::static vastmap_cargo)
add_dependencies(vastmap::shared vastmap_cargo)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vastmap)
configure_package_config_file(cmake/vastmapConfig.cmake.in vastmapConfig.cmake
  INSTALL_DESTINATION ${package_folder}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder)
write_basic_package_version_file(vastmapConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(FILES include/vastmap.h TYPE INCLUDE)
install(FILES ${libraries} TYPE LIB)
install(PROGRAMS "${built}/${VASTMAP_SHARED_FILE}" DESTINATION ${shared_folder})
install(FILES cmake/targets.cmake "${CMAKE_CURRENT_BINARY_DIR}/vastmapConfig.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/vastmapConfigVersion.cmake" DESTINATION ${package_folder})
