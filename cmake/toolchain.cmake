set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These misfire inside libstdc++ 12 (GCC bug 105329) and fmt 9.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds
                      -Wno-maybe-uninitialized)
  # In a batch, it takes each source file for a header.
  add_compile_options(-Wno-subobject-linkage)
  # It reads a string_view's two halves as one, just after they were written apart, which stalls.
  add_compile_options(-fno-tree-slp-vectorize)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference)
  endif()
endif()

# Some libraries ask for it, and a precompiled header serves only files with the same options.
add_compile_options(-pthread)

find_program(STRATA_CCACHE ccache)
if(STRATA_CCACHE)
  # Without these, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${STRATA_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold STRATA_HAS_MOLD)
if(STRATA_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

if(STRATA_SANITIZE)
  add_compile_options(-fsanitize=${STRATA_SANITIZE} -fno-sanitize-recover=all)
  if(STRATA_SANITIZE STREQUAL "thread")
    add_compile_options(-Wno-tsan) # Of the fences in Boost.Asio.
  else()
    # UBSan's messages take 180 MB of tables, which each of the tests' thousands of starts pays for.
    # A trap takes none, and ASan gives its stack. `-DSTRATA_UBSAN_MESSAGES=ON` says what was undefined.
    if(NOT STRATA_UBSAN_MESSAGES)
      add_compile_options(-fsanitize-undefined-trap-on-error)
    endif()
    string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie") # It starts sooner.
  endif()
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${STRATA_SANITIZE})
else()
  # The linker leaves out what nothing calls.
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(-Wl,--gc-sections)
endif()
