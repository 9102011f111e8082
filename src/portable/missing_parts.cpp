// What scripts/package must add to the objects of the usual build: fmt, of which Debian has no
// archive, and the parts of a newer glibc that libstdc++'s headers call.
#include <fmt/format-inl.h>
#include <pthread.h>

#include <chrono>
#include <ctime>

namespace fmt::detail {

template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;

}  // namespace fmt::detail

namespace {

// The old calls know only the wall clock.
timespec on_wall_clock(clockid_t clock, const timespec& deadline) {
  const auto span_of = [](const timespec& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  timespec its_now{};
  timespec now{};
  clock_gettime(clock, &its_now);
  clock_gettime(CLOCK_REALTIME, &now);
  const auto time = span_of(now) + (span_of(deadline) - span_of(its_now));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
}

}  // namespace

// NOLINTBEGIN: the names are glibc's.
extern "C" {

char __libc_single_threaded = 0;

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  const timespec time = on_wall_clock(clock, *deadline);
  return pthread_cond_timedwait(condition, mutex, &time);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                            const timespec* deadline) noexcept {
  const timespec time = on_wall_clock(clock, *deadline);
  return pthread_mutex_timedlock(mutex, &time);
}
}
// NOLINTEND
