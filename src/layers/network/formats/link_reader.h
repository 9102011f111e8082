#pragma once
#include <map>
#include <string>

#include "layers/network/formats/fabric_records.h"
#include "parse/format.h"

namespace strata {

// What the readers of listings of links share. Each writer to a file has a listing of its own.
class LinkReader : public LineReader {
 public:
  using LineReader::LineReader;

 protected:
  struct Stream {
    std::optional<std::size_t> listing;
    std::optional<ListedEnd> device;  // Whose ports are being listed.
  };

  Stream& stream_of(const Line& line) {
    if (streams_.size() >= kMostStreams) streams_.clear();
    return streams_[line.origin.stream()];
  }

  void add(std::string_view format, const Line& line, ListedLink link) {
    if (++links_ > kMostListedPorts) {
      if (links_ == kMostListedPorts + 1)
        out().problem(line.number, "past the limit of 400,000 ports in a file");
      return;
    }
    auto& listings = fabric_records_of(out()).listings;
    auto& listing = stream_of(line).listing;
    if (!listing || listings[*listing].format != format) {
      out().found(format);
      listing = listings.size();
      listings.push_back({format});
    }
    link.where = citation_of(line);
    listings[*listing].links.push_back(std::move(link));
  }

 private:
  std::map<std::string, Stream> streams_;
  std::size_t links_ = 0;
};

}  // namespace strata
