#pragma once
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

// SHA-256 and Ed25519, free of OpenSSL's headers.
namespace strata {

using Digest = std::array<char, 32>;

std::string to_hex(std::string_view bytes);
inline std::string to_hex(const Digest& digest) { return to_hex({digest.data(), digest.size()}); }
// Empty unless all of it is pairs of hexadecimal digits.
std::string from_hex(std::string_view hex);
std::optional<Digest> parse_digest(std::string_view hex);

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // Of what was added since the last call.
  Digest finish();

 private:
  std::shared_ptr<void> context_;
};

// An error is the cause alone: callers name the file.
class SigningKey {
 public:
  static Result<SigningKey> from_pem(std::string_view pem);
  std::string public_key() const;
  std::string sign(std::string_view message) const;

 private:
  std::shared_ptr<void> key_;
};

// The 32 bytes of a public key, from the PEM of either half.
Result<std::string> public_key_in(std::string_view pem);
bool is_signed_by(std::string_view public_key, std::string_view message,
                  std::string_view signature);

}  // namespace strata
