#pragma once
#include "layers/scheduler/formats/pbs_listing.h"
#include "parse/recorder.h"

// Each returns whether the record was what it takes.
namespace strata {

bool add_pbs_job(const PbsRecord& record, Recorder& out);
bool add_pbs_node(const PbsRecord& record, Recorder& out);

}  // namespace strata
