#pragma once
#include <functional>
#include <string>

#include "protect/journal.h"

namespace strata {

struct Hashing {
  int threads = 0;                   // 0 for the CPUs that this process may use, up to 16.
  DigestJournal* journal = nullptr;  // Gets the digests about once a second.
  std::string shared_run;            // If not empty, only the parts of it that the journal grants.
};

// Reads the files that are unread. Those that cannot be read join `tree.unreadable`.
void hash_files(DataTree& tree, const Hashing& how);

// Calls `work` for each index below `count`, on several threads.
void for_each_in_parallel(std::size_t count, int threads,
                          const std::function<void(std::size_t)>& work);

}  // namespace strata
