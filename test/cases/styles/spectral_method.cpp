// Complex exponentials and powers, a direct Fourier sum, and an escape-time fractal that runs into infinity.
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

using namespace std::complex_literals;
using Complex = std::complex<double>;

int escape_time(std::complex<float> c) {
  std::complex<float> z;
  int steps = 0;
  while (std::norm(z) <= 4 && steps < 60) z = z * z + c, ++steps;
  return steps;
}

int main() {
  const int n = 83;
  std::vector<Complex> signal(n), spectrum(n), mapped(n);
  for (int k = 0; k < n; ++k) signal[k] = {1.0 + k % 4, 0.25 * (k % 7) + 0.1};
  [[loft::parallel]]
  for (int k = 0; k < n; ++k) {
    Complex sum = 0;
    for (int t = 0; t < n; ++t) sum += signal[t] * std::exp(-2i * std::numbers::pi * double(k * t % n) / double(n));
    spectrum[k] = sum;
    mapped[k] = std::sqrt(-signal[k]) + std::log(signal[k]) / std::cos(signal[k]) + std::pow(signal[k], 3) +
                std::polar(2.0, std::arg(signal[k])) + std::tanh(signal[k]) + std::pow(signal[k], 0.5 + 1i);
  }
  double power = 0, parts = 0;
  for (int k = 0; k < n; ++k)
    power += (k + 1) * std::abs(spectrum[k]), parts += (k + 1) * (mapped[k].real() + 3 * mapped[k].imag());

  long long steps = 0;
  int infinite = 0;
  [[loft::parallel]]
  for (int y = -40; y <= 40; ++y)
    for (int x = -70; x <= 20; ++x) {
      steps += escape_time({x / 35.0f, y / 35.0f});
      std::complex<float> z(x * 1e18f, y * 1e18f);
      z *= z;
      z *= z;
      infinite += std::isinf(z.real()) || std::isinf(z.imag());
    }
  std::printf("power %.9g\nparts %.9g\nsteps %lld\ninfinite %d\n", power, parts, steps, infinite);
}
