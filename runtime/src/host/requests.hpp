// A non-blocking receive writes its buffer at any time up to the wait, which names only the request. A loop that
// runs in between may upload the buffer along with its neighbours, so the wait has to find the buffer again.
#pragma once

#include <cstdint>

#include "host/rehearsal.hpp"

namespace loft::host {

/// Records a `Post` under the address of its request.
void post_request(const Action& post);

/// Drops the device's copies of what the requests of a `Complete` receive. Returns false if one is not on record.
bool complete_requests(const Action& wait);

/// Code that Loft cannot see is about to run, and may reuse any request.
void forget_requests();

}  // namespace loft::host
