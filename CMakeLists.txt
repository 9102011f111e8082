cmake_minimum_required(VERSION 3.22)
project(strata VERSION 0.1.0 LANGUAGES CXX)

option(STRATA_TESTS "Build the tests" OFF)
option(STRATA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

add_subdirectory(src)
if(STRATA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
