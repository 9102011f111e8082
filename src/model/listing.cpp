#include "model/listing.h"

#include "base/number.h"
#include "base/text.h"
#include "model/fields.h"

namespace strata {
namespace {

Value time_value(Timestamp time) { return Value::or_null(to_iso(time)); }

}  // namespace

bool ListedJob::is_placed() const {
  return is_one_of(state, {"running", "suspended", "completing", "configuring"});
}

bool ListedNode::takes_jobs() const { return is_one_of(state, {"idle", "mixed", "allocated"}); }

std::string ListedNode::load() const {
  if (cpus_allocated > 0 && cpus && cpus_allocated >= cpus) return "allocated";
  return cpus_allocated > 0 || gpus_allocated > 0 ? "mixed" : "idle";
}

void Listing::note_time(Timestamp time) {
  if (time.has_date() && time.seconds > latest.seconds) latest = time;
}

void overlay(ListedNode& old, const ListedNode& fresh) {
  fields::overlay(old.name, fresh.name);
  fields::overlay(old.state, fresh.state);
  fields::overlay(old.reason, fresh.reason);
  for (const auto amount : {&ListedNode::gpus, &ListedNode::gpus_allocated, &ListedNode::cpus,
                            &ListedNode::cpus_allocated, &ListedNode::memory_bytes,
                            &ListedNode::memory_allocated_bytes})
    fields::overlay(old.*amount, fresh.*amount);
  old.partitions.insert(fresh.partitions.begin(), fresh.partitions.end());
}

Value to_value(const ListedJob& job) {
  return Value::Object{{"id", job.id},
                       {"step", job.kind == ListedJob::Kind::step},
                       {"name", Value::or_null(job.name)},
                       {"user", Value::or_null(job.user)},
                       {"account", Value::or_null(job.account)},
                       {"partition", Value::or_null(job.partition)},
                       {"state", Value::or_null(job.state)},
                       {"reason", Value::or_null(job.reason)},
                       {"node_list", Value::or_null(job.node_list)},
                       {"tasks", job.tasks},
                       {"gpus", amount_value(job.gpus)},
                       {"gpu_type", Value::or_null(job.gpu_type)},
                       {"cpus", amount_value(job.cpus)},
                       {"memory_bytes", amount_value(job.memory_bytes)},
                       {"submitted", time_value(job.submitted)},
                       {"started", time_value(job.started)},
                       {"ended", time_value(job.ended)},
                       {"elapsed_seconds", amount_value(job.elapsed_seconds)},
                       {"read_bytes", amount_value(job.read_bytes)},
                       {"written_bytes", amount_value(job.written_bytes)}};
}

Value to_value(const ListedNode& node) {
  return Value::Object{{"name", node.name},
                       {"state", Value::or_null(node.state)},
                       {"reason", Value::or_null(node.reason)},
                       {"partitions", Value::array_of(node.partitions)},
                       {"gpus", amount_value(node.gpus)},
                       {"gpus_allocated", amount_value(node.gpus_allocated)},
                       {"cpus", amount_value(node.cpus)},
                       {"cpus_allocated", amount_value(node.cpus_allocated)},
                       {"memory_bytes", amount_value(node.memory_bytes)},
                       {"memory_allocated_bytes", amount_value(node.memory_allocated_bytes)}};
}

Value to_value(const ListedPartition& partition) {
  return Value::Object{{"name", partition.name},
                       {"state", Value::or_null(partition.state)},
                       {"node_list", Value::or_null(partition.node_list)},
                       {"gpus", amount_value(partition.gpus)}};
}

Value amount_value(std::optional<double> amount) {
  const auto whole = amount ? to_integer(*amount) : std::nullopt;
  return whole && static_cast<double>(*whole) == amount ? Value(*whole) : Value(amount);
}

}  // namespace strata
