// Maps, fixed-size vectors and matrices, and dynamic matrices of Eigen, which Loft knows nothing about.
#define EIGEN_DONT_VECTORIZE
#include <cstdio>
#include <eigen3/Eigen/Dense>
#include <vector>

int main() {
  const int n = 503;
  std::vector<double> storage(3 * n), lengths(n);
  for (int p = 0; p < 3 * n; ++p) storage[p] = p % 11 - 4;
  Eigen::Map<Eigen::Matrix<double, 3, Eigen::Dynamic>> points(storage.data(), 3, n);
  Eigen::Map<Eigen::VectorXd> out(lengths.data(), n);
  const Eigen::Matrix3d turn = Eigen::AngleAxisd(0.3, Eigen::Vector3d::UnitY()).toRotationMatrix();
  const Eigen::Vector3d shift(1, 2, 3);
  Eigen::Vector3d centre = Eigen::Vector3d::Zero();
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    const Eigen::Vector3d moved = turn * points.col(i) + 0.5 * shift;
    const Eigen::Matrix3d outer = moved * shift.transpose() + Eigen::Matrix3d::Identity() * 40;
    out(i) = moved.cross(shift).norm() + moved.normalized().dot(shift) + outer.inverse().trace();
    points.col(i) = moved.cwiseAbs();
    centre += moved;
  }

  Eigen::MatrixXf grid = Eigen::MatrixXf::Constant(37, 41, 2);
  Eigen::VectorXf sums(37);
  [[loft::parallel]]
  for (Eigen::Index r = 0; r < grid.rows(); ++r) {
    for (Eigen::Index c = 0; c < grid.cols(); ++c) grid(r, c) += float(r * c % 7);
    sums[r] = grid.row(r).sum();
  }
  std::printf("out %.9g\npoints %.9g\ncentre %.9g\n", out.sum(), points.sum(), centre.dot(shift));
  std::printf("sums %.9g\n", sums.dot(Eigen::VectorXf::LinSpaced(37, 1, 37)));
}
