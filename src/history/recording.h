#pragma once
#include <string>
#include <string_view>

#include "base/byte_stream.h"
#include "base/value.h"
#include "parse/recorder.h"

// What `strata record` writes for one node: a header, a signal stream, and notes of what happened.
namespace strata {

// Each is one line. `source` is "record", "agent", "prometheus", or "look" for the seconds that
// `diagnose` takes.
std::string recording_header(std::string_view node, std::string_view job_id, double time,
                             std::string_view source = "record");
// `status` is an exit status, or "signal N".
std::string recording_exit(std::string_view status, std::optional<int> rank, double time);

bool is_recording(std::string_view head);
// Gives the model's series, the GPUs, their Xids, the signals, and how the commands ended.
void read_recording(ByteStream& text, Recorder& out);

}  // namespace strata
