// The profile and the trace, which are written as the process ends, after its static destructors.
#pragma once

namespace loft::launch {

/// Asks for them. A process that reaches no loop writes none, and nor does a later fork of one that did.
void report_at_exit();

}  // namespace loft::launch
