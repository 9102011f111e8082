#pragma once
#include <cstddef>

// What the stand-ins for NVML, the CUDA driver and cuBLAS ask of each other.
extern "C" {
// The scenario's value for that GPU, or for the node if `gpu` is negative. Gives a status as NVML's
// functions do: 3 if there is no such key.
int strata_sim_text(int gpu, const char* key, char* buffer, unsigned size);

// Of the current GPU. The status of a key "!N", and otherwise 0.
int strata_sim_fault(const char* key);
double strata_sim_number(const char* key, double usual);
bool strata_sim_holds(const void* start, std::size_t bytes);
void strata_sim_spend(double seconds);
}
