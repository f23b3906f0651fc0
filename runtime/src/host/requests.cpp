#include "host/requests.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <span>

#include "loft/residency.hpp"
#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::host {

__thread bool detail::posted = false;

namespace {

struct Request {
  memory::Address slot;
  memory::Address begin, end;  // of what it receives
};

// With no destructor, they serve while the thread ends too. A request that does not fit is not on record.
__thread std::array<Request, 128> requests;
__thread std::size_t request_count;

Request* find(memory::Address slot) {
  const std::span recorded(requests.data(), request_count);
  const auto found = std::ranges::find(recorded, slot, &Request::slot);
  return found == recorded.end() ? nullptr : &*found;
}

bool holds_null_request(memory::Address slot, std::int64_t bytes) {
  static const void* const null_request = dlsym(RTLD_DEFAULT, "ompi_request_null");
  const void* handle = nullptr;
  return null_request && bytes == sizeof handle &&
         memory::try_read(static_cast<void*>(&handle), reinterpret_cast<const void*>(slot), sizeof handle) &&
         handle == null_request;
}

}  // namespace

void post_request(const Action& post) {
  if (!post.sure || !post.operand.single()) return forget_requests();
  Request* request = find(post.operand.first);
  if (!request && request_count == requests.size()) forget_requests();
  if (!request) request = &requests[request_count++];
  *request = {post.operand.first, post.hull.begin, post.step->n == 1 ? post.hull.end : post.hull.begin};
  detail::posted = true;
}

bool complete_requests(const Action& wait) {
  if (!wait.address.known()) return false;
  for (memory::Address slot = wait.hull.begin; slot < wait.hull.end; slot += wait.step->n) {
    Request* request = find(slot);
    if (!request && !holds_null_request(slot, wait.step->n)) return false;
    if (!request) continue;
    memory::acquire({request->begin, request->end}, memory::Intent::Write);
    if (wait.whole) *request = requests[--request_count];
  }
  detail::posted = request_count > 0;
  return true;
}

void forget_requests() {
  request_count = 0;
  detail::posted = false;
}

}  // namespace loft::host
