// Optional results, tuples, structured bindings, early returns from inner loops and a pointer to the best so far.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <tuple>
#include <vector>

struct Vec {
  std::array<float, 3> e{};
  Vec operator-(const Vec& o) const { return {{e[0] - o.e[0], e[1] - o.e[1], e[2] - o.e[2]}}; }
  float dot(const Vec& o) const {
    float sum = 0;
    for (std::size_t k = 0; k < e.size(); ++k) sum += e[k] * o.e[k];
    return sum;
  }
};

struct Sphere {
  Vec centre;
  float radius;
  std::uint8_t shade;

  std::optional<float> hit(const Vec& from, const Vec& along) const {
    const Vec to = centre - from;
    const float b = to.dot(along), square = b * b - along.dot(along) * (to.dot(to) - radius * radius);
    if (square < 0 || b < 0) return std::nullopt;
    return (b - std::sqrt(square)) / along.dot(along);
  }
};

std::tuple<const Sphere*, float> nearest(const std::vector<Sphere>& scene, const Vec& along) {
  const Sphere* best = nullptr;
  float distance = 0;
  for (const Sphere& sphere : scene) {
    if (const auto t = sphere.hit({}, along); t && (!best || *t < distance))
      std::tie(best, distance) = std::pair(&sphere, *t);
  }
  return {best, distance};
}

bool is_shadowed(const std::vector<Sphere>& scene, const Vec& from) {
  for (auto it = scene.rbegin(); it != scene.rend(); ++it)
    if (it->hit(from, {{0, 1, 0}}).has_value()) return true;
  return false;
}

int main() {
  std::vector<Sphere> scene;
  for (int k = 0; k < 23; ++k)
    scene.push_back({{{k % 5 - 2.0f, k % 7 - 3.0f, 6.0f + k % 3}}, 0.6f, std::uint8_t(20 + 9 * k)});
  const int width = 71, height = 53;
  std::vector<std::uint8_t> image(width * height);
  [[loft::parallel]]
  for (int pixel = 0; pixel < width * height; ++pixel) {
    const Vec along{{float(pixel % width) / width - 0.5f, float(pixel / width) / height - 0.5f, 1}};
    const auto [sphere, t] = nearest(scene, along);
    if (sphere == nullptr) continue;
    const Vec point{{along.e[0] * t, along.e[1] * t, t - 0.01f}};
    image[pixel] = std::min({int(sphere->shade), 200, is_shadowed(scene, point) ? 30 : 255});
  }
  long long sum = 0;
  for (int pixel = 0; pixel < width * height; ++pixel) sum += (pixel + 1LL) * image[pixel];
  std::printf("image %lld\n", sum);
}
