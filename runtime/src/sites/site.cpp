// The runtime's side of <loft/detail/site.hpp>: finds the kernels of the running instantiation.
#include <atomic>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "loft/detail/describe.hpp"
#include "memory/residency.hpp"
#include "plan/key.hpp"
#include "sites/key_text.hpp"

namespace loft::glue {

struct KeyText {
  std::string text;
};

std::string text_of(Describer describer) {
  KeyText key;
  describer(key);
  return key.text;
}

void put(KeyText& text, const char* word) { text.text += word; }

void put_number(KeyText& text, long long number) { text.text += std::to_string(number); }

void put_name(KeyText& text, const char* signature) {
  std::string_view name(signature);
  name.remove_suffix(1);
  text.text += name.substr(name.find_last_of(": >)") + 1);
}

Instance* choose(const Site& site, Describer key) {
  const std::string actual = text_of(key);
  for (const Site::Choice& choice : std::span(site.choices, site.count)) {
    if (plan::keys_overlap(choice.key, actual)) return choice.instance;
  }
  std::fprintf(stderr, "loft: warning: %s: an instantiation of this loop has no kernels, and runs on the host\n",
               site.place);
  return nullptr;
}

void prepare_for_host() { memory::synchronise(); }

bool add_published(Published*& list, Published& entry) {
  const std::atomic_ref head(list);
  while (!head.compare_exchange_weak(entry.next, &entry)) {
  }
  return true;
}

Root find_published(Published* const& list, const char* key) {
  for (const Published* entry = __atomic_load_n(&list, __ATOMIC_ACQUIRE); entry; entry = entry->next) {
    if (text_of(entry->key) == key) return entry->address;
  }
  return nullptr;
}

}  // namespace loft::glue
