# A simulated node: `strata_sim SCENARIO DIR` writes its files, and the library stands in for NVML.
add_executable(strata_sim make_node.cpp)
target_link_libraries(strata_sim PRIVATE strata_catalog strata_system)

add_library(nvidia-ml SHARED nvml.cpp)
target_include_directories(nvidia-ml PUBLIC ${CMAKE_BINARY_DIR}/include/layers_node
                           ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1)

# The CUDA driver and cuBLAS, which read the same values.
add_library(cuda SHARED cuda.cpp)
add_library(cublas SHARED cublas.cpp)
target_link_libraries(cuda PUBLIC nvidia-ml)
target_link_libraries(cublas PRIVATE cuda)
set_target_properties(cuda PROPERTIES SOVERSION 1)
set_target_properties(cublas PROPERTIES SOVERSION 12)

add_executable(bench_search EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/search.cpp)
target_include_directories(bench_search PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_search PRIVATE strata_collective)

# Simulated training jobs with faults.
add_library(strata_sim_jobs STATIC job_story.cpp job_signals.cpp job_trial.cpp)
target_include_directories(strata_sim_jobs PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(strata_sim_jobs PUBLIC strata_diagnose)
add_executable(bench_faults ${PROJECT_SOURCE_DIR}/bench/simulated_faults.cpp)
target_link_libraries(bench_faults PRIVATE strata_sim_jobs)
