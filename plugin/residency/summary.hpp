// Turns the trace of a statement into the table that the runtime evaluates, without what cannot matter.
#pragma once

#include <string>
#include <vector>

#include "residency/trace.hpp"

namespace loft::residency {

struct Summary {
  std::vector<Node> nodes;             // terms, then steps; empty if the statement needs nothing
  std::vector<std::string> arguments;  // C++ expressions
  std::string opaque;                  // if not empty, why it may have to synchronise
  bool synchronises = false;           // it always has to
  bool touches_arrays = false;
  bool posts = false;           // it starts a non-blocking call
  bool only_transfers = false;  // fills and copies are all that it does
  bool calls = false;           // it calls instrumented functions
  bool temporaries = false;     // and binds temporaries to their parameters
};

Summary summarise(const Trace& trace);

/// The table as a C++ initialiser. `arguments` is the list that it is to be given, and is extended as needed.
std::string to_source(const Summary& summary, std::vector<std::string>& arguments);

}  // namespace loft::residency
