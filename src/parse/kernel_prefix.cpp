#include "parse/kernel_prefix.h"

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

// "[  812.123456]", which may hold a delta as well.
Timestamp bracketed_uptime(std::string_view text) {
  if (!consume(text, "[")) return {};
  consume_while(text, is_blank);
  const std::string_view number =
      consume_while(text, [](char c) { return is_digit(c) || c == '.'; });
  if (after(number, ".").size() != 6 || !starts_with_any(text, {"]", " <"})) return {};
  return from_uptime(parse_number(number).value_or(-1));
}

// "6,3973,227996636,-;": priority, sequence number, microseconds since boot, flags.
Timestamp kmsg_uptime(std::string_view text) {
  std::string_view field;
  for (int i = 0; i < 3; ++i) {
    field = consume_while(text, is_digit);
    if (field.empty() || !consume(text, ",")) return {};
  }
  if (!starts_with_any(text, {"-;", "c;", "+;", "-,caller"})) return {};
  return from_uptime(parse_number(field).value_or(0) / 1e6);
}

// "kern  :warn  : " or "<4>".
bool consume_level(std::string_view& text) {
  if (text.starts_with("kern  :")) {
    text = trim(after(text.substr(7), ":"));
    return true;
  }
  if (text.size() < 3 || text[0] != '<' || !is_digit(text[1]) || text[2] != '>') return false;
  text.remove_prefix(3);
  return true;
}

// "[Sun Feb 23 16:24:18 2025] " or "2025-01-21T02:21:33,498559+00:00 ".
bool has_dmesg_date(std::string_view text) {
  if (text.size() < 33) return false;
  return (text[0] == '[' && is_upper(text[1]) && text[4] == ' ' && text[25] == ']') ||
         (text[10] == 'T' && text[19] == ',' && text[32] == ' ');
}

// "2025-01-21T02:21:33.498559Z" or "Mar  1 10:20:30", as `journalctl --no-hostname` and
// `diagnose --job` put it before "kernel: ".
bool is_bare_stamp(std::string_view text) {
  if (text.size() == 15) return is_upper(text[0]) && text[9] == ':' && text[12] == ':';
  return text.size() > 19 && is_digit(text[0]) && text[10] == 'T' && !contains(text, " ");
}

}  // namespace

void read_time_prefix(LineHead& line) {
  std::string_view text = line.text;
  line.from_kernel = consume_level(text);
  line.time = bracketed_uptime(text);
  if (!line.time.known()) line.time = kmsg_uptime(text);
  if (line.time.known()) {
    line.from_kernel = true;
  } else {
    line.time = find_timestamp(text);
    if (!line.time.known() && text.size() > 17 && text[10] == '.') {  // journalctl -o short-unix
      line.time = from_epoch(parse_number(text.substr(0, 17)).value_or(0));
    }
    if (!line.time.known()) return;
    line.from_kernel = line.from_kernel || has_dmesg_date(text);
  }
  constexpr std::string_view kProgram = "kernel: ";
  const std::string_view head = text.substr(0, 128);
  const std::size_t at = find_part(head, kProgram);
  if (at == std::string_view::npos || at == 0 || head[at - 1] != ' ') return;
  if (is_bare_stamp(head.substr(0, at - 1))) {
    line.from_kernel = true;
    return;
  }
  const std::string_view host = tail_while(head.substr(0, at - 1), is_host_char);
  const std::string_view stamp = trim(head.substr(0, at - 1 - host.size()));
  // The host follows the time stamp. Anywhere else, "kernel: " is a word of a message.
  if (host.empty() || stamp.empty() || stamp.size() > 36 || contains(after(stamp, "]"), " "))
    return;
  if (!is_digit(stamp.back()) && !is_upper(stamp.back()) && stamp.back() != ']') return;
  line.from_kernel = true;
  line.origin.node = host;
}

}  // namespace strata
