// Flow past a cylinder by the D2Q9 lattice Boltzmann method, with weight tables, cell flags and vector types.
// Usage: vortices [STEPS [PICTURE.ppm]]
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include <loft/bitfield.hpp>
#include <loft/vector.hpp>

enum class Cell : std::uint8_t { solid = 1, inlet = 2, outlet = 4 };

constexpr int width = 600, height = 160, cells = width * height, directions = 9;
constexpr int step_x[directions] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr int step_y[directions] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr int opposite[directions] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constexpr float weight[directions] = {4.f / 9,  1.f / 9,  1.f / 9,  1.f / 9, 1.f / 9,
                                      1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
constexpr float inflow = 0.1f, relaxation = 1.8f;

float equilibrium(int q, float density, loft::float2 u) {
  const float along = 3 * (step_x[q] * u.x + step_y[q] * u.y);
  return weight[q] * density * (1 + along + along * along / 2 - 1.5f * loft::dot(u, u));
}

struct Channel {
  std::vector<loft::bitfield<Cell>> flags{cells};
  std::vector<float> now = std::vector<float>(directions * cells), next = now;
  std::vector<loft::float2> velocity{cells};

  Channel() {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        auto& cell = flags[y * width + x];
        if (y == 0 || y == height - 1 || std::hypot(x - 100, y - 76) < 16) cell |= Cell::solid;
        if (x == 0) cell |= Cell::inlet;
        if (x == width - 1) cell |= Cell::outlet;
        for (int q = 0; q < directions; ++q) now[q * cells + y * width + x] = equilibrium(q, 1, {inflow, 0});
      }
    }
  }

  // Each cell pulls from its neighbours, bounces back from walls, and relaxes.
  void step() {
    [[loft::parallel]]
    for (int y = 1; y < height - 1; ++y) {
      for (int x = 0; x < width; ++x) {
        const int here = y * width + x;
        if (flags[here].includes(Cell::solid)) continue;
        float f[directions], density = 0;
        loft::float2 u;
        for (int q = 0; q < directions; ++q) {
          const int from = (y - step_y[q]) * width + std::clamp(x - step_x[q], 0, width - 1);
          f[q] = flags[from].includes(Cell::solid) ? now[opposite[q] * cells + here] : now[q * cells + from];
          density += f[q];
          u += f[q] * loft::float2{float(step_x[q]), float(step_y[q])};
        }
        u = flags[here].includes(Cell::inlet) ? loft::float2{inflow, 0} : u / density;
        if (flags[here].includes(Cell::outlet)) density = 1;
        const bool is_open = flags[here].includes(Cell::inlet) || flags[here].includes(Cell::outlet);
        for (int q = 0; q < directions; ++q) {
          next[q * cells + here] = f[q] + (is_open ? 1 : relaxation) * (equilibrium(q, density, u) - f[q]);
        }
        velocity[here] = u;
      }
    }
    now.swap(next);
  }

  // Red turns one way, blue the other.
  std::vector<std::uint8_t> picture() const {
    std::vector<std::uint8_t> rgb(3 * cells, 90);
    [[loft::parallel]]
    for (int y = 1; y < height - 1; ++y) {
      for (int x = 1; x < width - 1; ++x) {
        const int here = y * width + x;
        if (flags[here].includes(Cell::solid)) continue;
        const float curl =
            velocity[here + 1].y - velocity[here - 1].y - velocity[here + width].x + velocity[here - width].x;
        const float shade = std::clamp(40 * curl, -1.0f, 1.0f);
        rgb[3 * here] = std::uint8_t(255 * std::min(1 + shade, 1.0f));
        rgb[3 * here + 1] = std::uint8_t(255 * (1 - 0.8f * std::abs(shade)));
        rgb[3 * here + 2] = std::uint8_t(255 * std::min(1 - shade, 1.0f));
      }
    }
    return rgb;
  }
};

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::stoi(argv[1]) : 20;
  Channel channel;
  for (int t = 0; t < steps; ++t) channel.step();
  const std::vector<std::uint8_t> rgb = channel.picture();
  std::printf("wake %s\n", loft::to_string(channel.velocity[76 * width + 125]).c_str());
  if (argc > 2) {
    std::ofstream file(argv[2], std::ios::binary);
    file << "P6 " << width << ' ' << height << " 255\n";
    file.write(reinterpret_cast<const char*>(rgb.data()), std::streamsize(rgb.size()));
  }
}
