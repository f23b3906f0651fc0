// A chain of pointers has no range that could be known at launch.
struct Node {
  float value;
  Node* next;
};

void total(const Node* heads, float* out, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (const Node* p = &heads[i]; p; p = p->next) out[i] += p->value;  // ERROR
}

int main() {}
