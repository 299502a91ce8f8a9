# The imported targets, shared by the checkout's project and the installed package.

if(WIN32)
  set(MASSFORGE_SHARED_FILE massforge_ffi.dll)
else()
  set(MASSFORGE_SHARED_FILE libmassforge_ffi${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()
if(MSVC)
  set(MASSFORGE_STATIC_FILE massforge_ffi.lib)
  set(MASSFORGE_IMPORT_FILE massforge_ffi.dll.lib)
else()
  set(MASSFORGE_STATIC_FILE libmassforge_ffi.a)
  set(MASSFORGE_IMPORT_FILE libmassforge_ffi.dll.a)
endif()

# `scope` is GLOBAL or empty. `dll_dir` is where Windows has the DLL.
function(massforge_import scope include_dir library_dir dll_dir)
  add_library(massforge::static STATIC IMPORTED ${scope})
  add_library(massforge::shared SHARED IMPORTED ${scope})
  set_target_properties(massforge::static massforge::shared PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
  set_target_properties(massforge::static PROPERTIES
    IMPORTED_LOCATION "${library_dir}/${MASSFORGE_STATIC_FILE}")

  if(WIN32)
    set_target_properties(massforge::shared PROPERTIES
      IMPORTED_LOCATION "${dll_dir}/${MASSFORGE_SHARED_FILE}"
      IMPORTED_IMPLIB "${library_dir}/${MASSFORGE_IMPORT_FILE}")
    target_link_libraries(massforge::static INTERFACE bcrypt dbghelp ntdll userenv ws2_32)
  else()
    set(soname "${MASSFORGE_SHARED_FILE}")
    if(APPLE)
      string(PREPEND soname "@rpath/")
    endif()
    set_target_properties(massforge::shared PROPERTIES
      IMPORTED_LOCATION "${library_dir}/${MASSFORGE_SHARED_FILE}"
      IMPORTED_SONAME "${soname}")
    target_link_libraries(massforge::static INTERFACE -pthread ${CMAKE_DL_LIBS} m)
  endif()
endfunction()
