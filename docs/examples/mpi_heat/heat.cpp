// Heat spreads over a plate whose rows are shared among MPI ranks. Each rank's rows stay on its device, and only
// the two rows at its edges and the two halo rows cross the bus in a step.
//
//   mpirun -n 4 ./heat [STEPS]
#include <mpi.h>

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

constexpr int width = 512, height = 512;

/// Rows 1 to `rows` are this rank's. Rows 0 and `rows + 1` are halos, or the plate's cold edges.
struct Strip {
  int first, rows;
  std::vector<double> u = std::vector<double>((rows + 2) * width), next = u;

  double* row(int y) { return &u[y * width]; }
};

void exchange_halos(Strip& strip, int above, int below) {
  MPI_Request requests[4];
  MPI_Irecv(strip.row(0), width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(strip.row(strip.rows + 1), width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(strip.row(1), width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(strip.row(strip.rows), width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

void diffuse(Strip& strip) {
  const std::vector<double>& u = strip.u;
  [[loft::parallel]]
  for (int y = 1; y <= strip.rows; ++y)
    for (int x = 1; x < width - 1; ++x) {
      const int at = y * width + x;
      strip.next[at] = u[at] + 0.2 * (u[at - 1] + u[at + 1] + u[at - width] + u[at + width] - 4 * u[at]);
    }
  std::swap(strip.u, strip.next);
}

/// An integer, so that it does not depend on how the rows are shared.
long long checksum(const Strip& strip) {
  long long own = 0, all = 0;
  [[loft::parallel]]
  for (int y = 1; y <= strip.rows; ++y)
    for (int x = 0; x < width; ++x) own += static_cast<long long>(strip.u[y * width + x] * 1e6) * (strip.first + y);
  MPI_Allreduce(&own, &all, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int steps = argc > 1 ? std::stoi(argv[1]) : 100;
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  {
    const int first = height * rank / ranks;
    Strip strip{first, height * (rank + 1) / ranks - first};
    for (int y = 1; y <= strip.rows; ++y)
      for (int x = 1; x < width - 1; ++x) strip.row(y)[x] = ((first + y) / 24 + x / 40) % 2 * 100.0;

    for (int t = 0; t < steps; ++t) {
      exchange_halos(strip, above, below);
      diffuse(strip);
    }
    const long long sum = checksum(strip);
    if (rank == 0) std::printf("checksum %lld\n", sum);
  }  // The strip dies on the device here; MPI_Finalize would bring it back.
  MPI_Finalize();
}
