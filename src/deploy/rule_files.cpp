#include "deploy/rule_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/yaml.h"
#include "base/yaml_writer.h"
#include "deploy/blanks.h"

namespace strata {
namespace embedded {
std::string_view recording_rules_yaml();
std::string_view alerts_yaml();
}  // namespace embedded

namespace {

using Object = Value::Object;
constexpr int kXidCodes = 1024;

// The agent has already split these totals among the jobs, so they only need adding up.
std::string rates_of(std::initializer_list<std::string_view> totals) {
  std::vector<std::string> rules;
  for (const std::string_view total : totals) {
    rules.push_back(
        fmt::format("- record: job_id:strata_job_{0}:rate5m\n"
                    "  expr: sum by (job_id, user, account) (rate(strata_job_{0}_total[5m]))\n"
                    "- record: account:strata_job_{0}:rate5m\n"
                    "  expr: sum by (account) (job_id:strata_job_{0}:rate5m)",
                    total));
  }
  return join(rules, "\n");
}

// What an alert can be `of`: the labels that tell one from another, and the series that has its
// jobs.
struct Scope {
  std::string_view name;
  std::string_view keys;
  std::string_view holders;
};
constexpr std::array<Scope, 5> kScopes = {{
    {"gpu", "instance, gpu", "strata_job_gpu_info"},
    {"port", "instance, device, port", "strata_job_port_info"},
    {"mount", "instance, mount", "strata_job_mount_info"},
    {"node", "instance", "strata_job_info"},
    {"job", "instance, job_id, user, account", ""},
}};

std::string indented(std::string_view lines) {
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  return "  " + replace_all(lines, "\n", "\n  ");
}

// One series for each job that had the device, or one without a job. A fault often ends the job
// before the next scrape, so the jobs are those of the last minutes.
std::string expression_of(const Value& alert) {
  const auto* const scope = std::ranges::find(kScopes, alert["of"].text(), &Scope::name);
  if (scope == kScopes.end()) return std::string(alert["when"].text());
  const std::string kept = join(alert["keep"].texts(), ", ");
  std::string fault = fmt::format("max by ({}{}{}) (\n{}\n)", scope->keys, kept.empty() ? "" : ", ",
                                  kept, indented(alert["when"].text()));
  if (!scope->holders.empty()) {
    if (!kept.empty()) fault = fmt::format("topk by ({}) (1, {})", scope->keys, fault);
    const std::string lines = fmt::format(
        "max by ({0}, job_id, user, account) (max_over_time({1}[{2}]))\n"
        "* on ({0}) group_left ({3})\n{4}\n"
        "or on ({0})\n{4}",
        scope->keys, scope->holders, alert["lookback"].is_null() ? "5m" : alert["lookback"].text(),
        kept, fault);
    fault = fmt::format("(\n{}\n)", indented(lines));
  }
  if (kept == "node") return fault + "\n";
  return fault + "\n* on (instance) group_left (node) topk by (instance) (1, strata_node_info)\n";
}

Value rule_of(const Value& alert, const Catalog& catalog) {
  const std::string_view id = alert["rule"].text();
  std::string summary(alert["summary"].text());
  if (!alert["of"].is_null())
    summary +=
        "{{ with $labels.job_id }} (job {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}"
        "{{ with $labels.account }}, account {{ . }}{{ end }}){{ end }}";
  Value annotations =
      Object{{"summary", summary},
             {"remedy", alert["remedy"].is_null() ? std::string_view(catalog.rule(id).action)
                                                  : alert["remedy"].text()}};
  if (!id.empty()) annotations.add("explain", "strata explain " + catalog.rule(id).id);
  Value rule = Object{{"alert", alert["name"].text()}, {"expr", expression_of(alert)}};
  if (!alert["for"].is_null()) rule.add("for", alert["for"].text());
  rule.add("labels", Object{{"severity", alert["severity"].text()},
                            {"layer", id.empty() ? alert["layer"].text() : before(id, ".")}});
  rule.add("annotations", std::move(annotations));
  return rule;
}

// A follow-on code comes with the one that tells the cause, and an application's is no alarm.
Blanks xid_blanks(const Catalog& catalog) {
  std::vector<std::string> drain;
  std::vector<std::string> suspect;
  for (int number = 0; number < kXidCodes; ++number) {
    const XidCode* code = catalog.find_code("xid", number);
    if (code == nullptr || code->follow_on) continue;
    if (code->drain) {
      drain.push_back(std::to_string(number));
    } else if (code->severity != Severity::info &&
               is_one_of(code->blame, {"hardware", "firmware"})) {
      suspect.push_back(std::to_string(number));
    }
  }
  return {{"drain_xids", join(drain, "|")}, {"suspect_xids", join(suspect, "|")}};
}

}  // namespace

std::string recording_rules() {
  return fill_blanks(
      embedded::recording_rules_yaml(),
      {{"gpu_rates", rates_of({"gpu_busy_seconds", "gpu_idle_seconds", "gpu_energy_joules"})},
       {"network_rates", rates_of({"network_sent_bytes", "network_received_bytes"})},
       {"storage_rates",
        rates_of({"read_bytes", "written_bytes", "mount_read_bytes", "mount_written_bytes"})}});
}

std::string alert_rules(const Catalog& catalog) {
  const Value table = parse_yaml(fill_blanks(embedded::alerts_yaml(), xid_blanks(catalog))).value();
  Value rules = Value::array_of(table["alerts"].items(),
                                [&](const Value& alert) { return rule_of(alert, catalog); });
  const Value group = Object{{"name", "strata-alerts"}, {"rules", std::move(rules)}};
  return to_yaml(
      Object{{"#", "Written by `strata deploy prometheus`."}, {"groups", Value::Array{group}}});
}

}  // namespace strata
