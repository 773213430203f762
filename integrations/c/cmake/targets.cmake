# The targets vastmap::static and vastmap::shared, for a build tree and for an installed package alike.

set(VASTMAP_STATIC_FILE libvastmap.a)
set(VASTMAP_SHARED_FILE libvastmap${CMAKE_SHARED_LIBRARY_SUFFIX})
if(WIN32)
  set(VASTMAP_SHARED_FILE vastmap.dll)
  set(VASTMAP_IMPORT_FILE libvastmap.dll.a)
endif()
if(MSVC)
  set(VASTMAP_STATIC_FILE vastmap.lib)
  set(VASTMAP_IMPORT_FILE vastmap.dll.lib)
endif()

function(vastmap_add_targets include_folder library_folder shared_folder)
  # What Rust's standard library needs of the system.
  if(WIN32)
    set(system_libraries advapi32 bcrypt crypt32 dbghelp ntdll userenv ws2_32)
  elseif(APPLE)
    set(system_libraries "-framework CoreFoundation" "-framework Security")
  elseif(ANDROID)
    set(system_libraries dl log m)
  else()
    set(system_libraries dl m pthread)
  endif()

  add_library(vastmap::static STATIC IMPORTED ${ARGN})
  set_target_properties(vastmap::static PROPERTIES
    IMPORTED_LOCATION "${library_folder}/${VASTMAP_STATIC_FILE}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")

  add_library(vastmap::shared SHARED IMPORTED ${ARGN})
  set_target_properties(vastmap::shared PROPERTIES
    IMPORTED_LOCATION "${shared_folder}/${VASTMAP_SHARED_FILE}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
  if(WIN32)
    set_target_properties(vastmap::shared PROPERTIES IMPORTED_IMPLIB "${library_folder}/${VASTMAP_IMPORT_FILE}")
  endif()
endfunction()
