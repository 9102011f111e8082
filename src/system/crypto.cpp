#include "system/crypto.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.h"

namespace strata {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kKeyBytes = 32;
constexpr std::size_t kSignatureBytes = 64;

using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using Key = std::shared_ptr<EVP_PKEY>;

const unsigned char* bytes_in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* bytes_of(char* text) { return reinterpret_cast<unsigned char*>(text); }

void expect_success(int status) {
  if (status != 1) throw std::runtime_error("OpenSSL failed");
}

// Looking it up for each file would take a lock, and as long as a small file does.
const EVP_MD* sha256_method() {
  static const EVP_MD* const kMethod = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return kMethod;
}

// Null unless it is of Ed25519. A key with a password is refused, and no password is asked for.
Key read_key(std::string_view pem, bool is_private) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const auto no_password = [](char*, int, int, void*) { return -1; };
  Key key((is_private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(text.get(), nullptr,
                                                                       no_password, nullptr),
          EVP_PKEY_free);
  return key && EVP_PKEY_get_id(key.get()) == EVP_PKEY_ED25519 ? key : nullptr;
}

std::string raw_public_key(const EVP_PKEY* key) {
  std::string raw(kKeyBytes, '\0');
  std::size_t size = raw.size();
  expect_success(EVP_PKEY_get_raw_public_key(key, bytes_of(raw.data()), &size));
  return raw;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const unsigned byte = static_cast<unsigned char>(bytes[i]);
    hex[2 * i] = kHexDigits[byte >> 4U];
    hex[(2 * i) + 1] = kHexDigits[byte & 15U];
  }
  return hex;
}

std::string from_hex(std::string_view hex) {
  const auto value_of = [](char digit) {
    const char c = to_lower(digit);
    return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
  };
  std::string bytes(hex.size() % 2 == 0 ? hex.size() / 2 : 0, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const int high = value_of(hex[2 * i]);
    const int low = value_of(hex[(2 * i) + 1]);
    if (high < 0 || low < 0) return "";
    bytes[i] = static_cast<char>((16 * high) + low);
  }
  return bytes;
}

std::optional<Digest> parse_digest(std::string_view hex) {
  const std::string bytes = from_hex(hex);
  Digest digest{};
  if (bytes.size() != digest.size()) return std::nullopt;
  std::ranges::copy(bytes, digest.begin());
  return digest;
}

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  expect_success(
      EVP_DigestInit_ex(static_cast<EVP_MD_CTX*>(context_.get()), sha256_method(), nullptr));
}

void Sha256::add(std::string_view bytes) {
  expect_success(
      EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(context_.get()), bytes.data(), bytes.size()));
}

Digest Sha256::finish() {
  auto* context = static_cast<EVP_MD_CTX*>(context_.get());
  Digest digest{};
  expect_success(EVP_DigestFinal_ex(context, bytes_of(digest.data()), nullptr));
  expect_success(EVP_DigestInit_ex(context, nullptr, nullptr));
  return digest;
}

Result<SigningKey> SigningKey::from_pem(std::string_view pem) {
  SigningKey key;
  key.key_ = read_key(pem, true);
  if (key.key_) return key;
  return failure(
      "it is no Ed25519 private key in PEM without a password; `openssl genpkey -algorithm "
      "ed25519` "
      "makes one");
}

std::string SigningKey::public_key() const {
  return raw_public_key(static_cast<EVP_PKEY*>(key_.get()));
}

std::string SigningKey::sign(std::string_view message) const {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(kSignatureBytes, '\0');
  std::size_t size = signature.size();
  expect_success(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr,
                                    static_cast<EVP_PKEY*>(key_.get())));
  expect_success(EVP_DigestSign(context.get(), bytes_of(signature.data()), &size, bytes_in(message),
                                message.size()));
  return signature;
}

Result<std::string> public_key_in(std::string_view pem) {
  for (const bool is_private : {false, true}) {
    if (const Key key = read_key(pem, is_private)) return raw_public_key(key.get());
  }
  return failure("it is no Ed25519 key in PEM; `openssl pkey -pubout` prints a public one");
}

bool is_signed_by(std::string_view public_key, std::string_view message,
                  std::string_view signature) {
  const Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_in(public_key),
                                            public_key.size()),
                EVP_PKEY_free);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return key && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_in(signature), signature.size(), bytes_in(message),
                          message.size()) == 1;
}

}  // namespace strata
