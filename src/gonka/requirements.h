#pragma once
#include <string>
#include <vector>

#include "catalog/checkup.h"
#include "model/report.h"

namespace strata {

// How a node stands with Gonka's requirements.
struct GonkaStanding {
  struct Requirement {
    std::string name;
    Verdict verdict = Verdict::unknown;
    std::string found;
    std::string rule;    // Of its finding, if it has one.
    std::string change;  // What would meet it.
  };
  std::string node;
  std::vector<Requirement> requirements;
  std::vector<std::string> models;  // Those that its GPUs and driver can serve.
  std::vector<std::string> offers;  // For each of the network's models, how or why not.
  std::string change_for_a_model;   // If its GPUs are too few for any.
  bool some_cards_would_do = false;
};

// Adds the findings and what could not be seen to `checkup`.
GonkaStanding check_gonka(Checkup& checkup);
// Once waivers have been applied to `checkup`. Gives the finding that it adds, if any.
Finding* settle_gonka(GonkaStanding& standing, Checkup& checkup);
void describe_gonka(const std::vector<GonkaStanding>& nodes, Report& report);

}  // namespace strata
