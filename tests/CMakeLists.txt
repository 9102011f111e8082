find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(sim|beds)/")
add_executable(strata_tests ${sources})
target_include_directories(strata_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(strata_tests PRIVATE strata_accept strata_record strata_inquest strata_scaling
                      strata_census strata_protect strata_sim_jobs GTest::gmock GTest::gtest_main)
# Optimising the tests would double the time of the build and save none.
target_compile_options(strata_tests PRIVATE -O0)
target_precompile_headers(strata_tests PRIVATE ${STRATA_COMMON_HEADERS} <filesystem> <gmock/gmock.h>)
set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS
  "STRATA_PROGRAM=\"$<TARGET_FILE:strata>\";STRATA_ROOT=\"${PROJECT_SOURCE_DIR}\"")
add_subdirectory(sim)
target_compile_definitions(strata_tests PRIVATE STRATA_SIM="${CMAKE_CURRENT_BINARY_DIR}/sim")
add_dependencies(strata_tests strata strata_sim nvidia-ml cuda cublas)
add_test(NAME strata_tests COMMAND strata_tests)
