#include <fmt/core.h>

#include <charconv>
#include <set>

#include "base/number.h"
#include "base/text.h"
#include "layers/network/probes/ports.h"

namespace strata {
namespace {

std::uint32_t from_hex(std::string_view digits) {
  std::uint32_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, 16);
  return value;
}

std::string_view scope_of_v4(std::uint32_t first, std::uint32_t second) {
  if (first == 0) return "any";
  if (first == 127) return "loopback";
  const bool is_private = first == 10 || (first == 172 && second / 16 == 1) ||
                          (first == 192 && second == 168) || (first == 169 && second == 254) ||
                          (first == 100 && second / 64 == 1);
  return is_private ? "private" : "public";
}

// The kernel prints each four bytes as a little-endian number.
std::string_view scope_of(std::string_view hex) {
  consume(hex, "0000000000000000FFFF0000");  // An IPv4 address in IPv6's form.
  if (hex.size() == 8) return scope_of_v4(from_hex(hex.substr(6, 2)), from_hex(hex.substr(4, 2)));
  if (hex.size() != 32 || hex.find_first_not_of('0') == std::string_view::npos) return "any";
  if (hex == "00000000000000000000000001000000") return "loopback";
  return is_one_of(hex.substr(6, 1), {"2", "3"}) ? "public" : "private";
}

// Under another root, "self" would be this process's network and not the host's.
Answer read_table(const System& system, const std::string& name) {
  return system.read_unrecorded((system.has_other_root() ? "/proc/1/net/" : "/proc/net/") + name);
}

// "PORT SCOPE" for each.
Answer look_at_listeners(const System& system) {
  Answer tables = read_table(system, "tcp");
  if (!tables) return tables;
  tables.text += "\n" + read_table(system, "tcp6").value();
  std::set<std::string> lines;
  for (const std::string_view line : split(tables.text, '\n')) {
    if (!contains(line, " 0A ")) continue;
    if (const auto words = split_words(line); words.size() > 3 && words[3] == "0A")
      lines.insert(
          fmt::format("{} {}", from_hex(after(words[1], ":")), scope_of(before(words[1], ":"))));
  }
  return Answer::of(join({lines.begin(), lines.end()}, "\n"));
}

// In fib_trie, "/32 host LOCAL" follows each address of this machine.
Answer look_for_public_address(const System& system) {
  Answer routes = read_table(system, "fib_trie");
  if (!routes) return routes;
  std::string_view address;
  for (const std::string_view line : split(routes.text, '\n')) {
    if (contains(line, "|-- ")) address = after(line, "|-- ");
    if (trim(line) == "/32 host LOCAL" &&
        scope_of_v4(parse_integer<std::uint32_t>(before(address, ".")).value_or(0),
                    parse_integer<std::uint32_t>(before(after(address, "."), ".")).value_or(0)) ==
            "public")
      return Answer::of("yes");
  }
  const std::string v6 = "\n" + read_table(system, "if_inet6").value();
  return Answer::of(contains_any(v6, {"\n2", "\n3"}) ? "yes" : "no");
}

}  // namespace

void probe_open_ports(System& system, Sighting& seen) {
  if (const Answer listed = system.ask("open ports", [&] { return look_at_listeners(system); })) {
    auto& ports = seen.machine.open_ports.emplace();
    for (const std::string_view line : split(listed.text, '\n')) {
      if (const auto port = parse_integer(before(line, " ")))
        ports.push_back({*port, std::string(after(line, " "))});
    }
  }
  if (const Answer has =
          system.ask("public address", [&] { return look_for_public_address(system); }))
    seen.machine.has_public_address = has.value() == "yes";
}

}  // namespace strata
