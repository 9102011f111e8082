#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/hardware.h"
#include "model/finding.h"

namespace strata {

// An entry of data/rules.yaml, whose header explains the fields.
struct Rule {
  std::string id;
  std::string title;
  Role role = Role::condition;
  Severity severity = Severity::info;
  std::vector<std::string> events;
  std::string summary;
  std::vector<std::string> explains;
  std::string meaning;
  std::string causes;
  std::string action;

  bool can_explain(const Finding& effect) const;
};

// An entry of data/xid.yaml.
struct XidCode {
  std::int64_t code = 0;
  std::string name;
  std::string rule;
  std::string blame;
  Severity severity = Severity::warn;
  bool drain = false;
  bool follow_on = false;
  std::string meaning;
  std::string causes;
  std::string action;
  std::string source;
};

// The knowledge in data/, which is built into the program.
class Catalog {
 public:
  static Result<Catalog> built_in();

  // Adds the codes, cards, profiles and models of a user's file, which win over those there.
  Result<void> extend(std::string_view path, std::string_view yaml);

  const std::vector<Rule>& rules() const { return rules_; }
  const Rule* find_rule(std::string_view id) const;
  // For ids in the source code, which a test holds against the catalogue.
  const Rule& rule(std::string_view id) const;
  const Rule* rule_for_event(std::string_view kind) const;
  // `family` is "xid" or "sxid".
  const XidCode* find_code(std::string_view family, std::int64_t code) const;
  // An error message, with the id that was probably meant.
  std::string no_such_rule(std::string_view id) const;

  const std::vector<Card>& cards() const { return cards_; }
  const Card* find_card(std::string_view gpu_name) const;
  // The `models` of users' files, each after its file's path. sizing/ reads them.
  const std::vector<std::pair<std::string, Value>>& added_models() const { return models_; }
  const std::map<std::string, Profile>& profiles() const { return profiles_; }
  Result<Profile> find_profile(std::string_view name) const;
  Result<Profile> parse_profile(std::string_view path, std::string_view yaml) const;

 private:
  Result<void> add_rules(std::string_view yaml);
  Result<void> add_codes(const Value& lists);
  Result<void> add_hardware(const Value& lists);
  Result<Profile> profile_of(const Value& mapping) const;

  std::vector<Rule> rules_;
  std::vector<Card> cards_;
  std::vector<std::pair<std::string, Value>> models_;
  std::map<std::string, Profile> profiles_;
  std::map<std::pair<std::string, std::int64_t>, XidCode> codes_;
};

}  // namespace strata
