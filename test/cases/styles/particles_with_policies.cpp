// Policy classes, shared and unique pointers, static members, pointers to members and a guard with a destructor.
#include <array>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

struct Particles {
  explicit Particles(int n) : count(n) {
    for (auto& axis : position) axis.assign(n, 0.0f);
    charge = std::make_unique<float[]>(n);
  }
  int count;
  std::array<std::vector<float>, 3> position;
  std::unique_ptr<float[]> charge;
};

struct Periodic {
  static inline float box = 9;
  static float separation(float d) { return d - box * std::nearbyint(d / box); }
};
struct Open {
  static constexpr float separation(float d) { return d; }
};

struct Totals {
  float near = 0, far = 0;
};

class AddOnExit {
 public:
  explicit AddOnExit(float& target) : target_(target) {}
  ~AddOnExit() { target_ += pending; }
  float pending = 0;

 private:
  float& target_;
};

template <class Boundary>
class Simulation : private Boundary {
 public:
  explicit Simulation(std::shared_ptr<Particles> p) : particles_(std::move(p)), totals_(particles_->count) {}

  double measure(float Totals::* which) {
    auto squared = [this](int i, int j) {
      float sum = 0;
      for (int d = 0; d < 3; ++d)
        sum += std::pow(this->separation(particles_->position[d][i] - particles_->position[d][j]), 2.0f);
      return sum;
    };
    [[loft::parallel]]
    for (int i = 0; i < particles_->count; ++i) {
      AddOnExit guard(totals_[i].*which);
      if (i % 5 == 0) continue;
      for (int j = 0; j < particles_->count; ++j)
        if (j != i) guard.pending += particles_->charge[j] / (1 + squared(i, j));
    }
    double sum = 0;
    for (const Totals& t : totals_) sum += t.near + 2 * t.far;
    return sum;
  }

 private:
  std::shared_ptr<Particles> particles_;
  std::vector<Totals> totals_;
};

int main() {
  auto particles = std::make_shared<Particles>(211);
  for (int i = 0; i < 211; ++i) {
    for (int d = 0; d < 3; ++d) particles->position[d][i] = float(i * (d + 3) % 37) / 4;
    particles->charge[i] = float(1 + i % 3);
  }
  Simulation<Periodic> periodic(particles);
  Simulation<Open> open(particles);
  std::printf("periodic %.9g\n", periodic.measure(&Totals::near));
  std::printf("open %.9g\n", open.measure(&Totals::far));
}
