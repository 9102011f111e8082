#pragma once
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/permissions.h"
#include "base/result.h"
#include "base/value.h"
#include "system/system.h"

// What the audit's probes share.
namespace strata {

// As System::ask, for an answer that is a document. An error is the reason why there is none.
Result<Value> ask_for(System& system, const std::string& question,
                      const std::function<Result<Value>()>& look);
Result<Opening> ask_who(System& system, const std::string& question,
                        const std::function<Result<Opening>()>& look);

// For use inside a look. What a program prints, or why it did not run or succeed.
Answer output_of_tool(std::vector<std::string> command, double seconds);

// For use inside a look. The pids of the processes of one name.
std::vector<std::string> pids_of(const System& system, std::string_view program);

// Whether the kernel's own threads show, as they do not in a container or with hidepid.
bool sees_all_processes(const System& system);

}  // namespace strata
