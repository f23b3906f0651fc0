#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_platform.h>
#include <gtest/gtest.h>

#include <loft/vector.hpp>

namespace {

using loft::to_string;

#define SAME_LAYOUT(A, B) static_assert(sizeof(A) == sizeof(B) && alignof(A) == alignof(B))
#define SAME_LAYOUTS(name)                    \
  SAME_LAYOUT(loft::name##1, cl_##name);      \
  SAME_LAYOUT(loft::name##2, cl_##name##2);   \
  SAME_LAYOUT(loft::name##3, cl_##name##3);   \
  SAME_LAYOUT(loft::name##4, cl_##name##4);   \
  SAME_LAYOUT(loft::name##8, cl_##name##8);   \
  SAME_LAYOUT(loft::name##16, cl_##name##16); \
  static_assert(std::is_trivially_copyable_v<loft::name##16> && std::is_standard_layout_v<loft::name##16>)
SAME_LAYOUTS(char);
SAME_LAYOUTS(uchar);
SAME_LAYOUTS(short);
SAME_LAYOUTS(ushort);
SAME_LAYOUTS(int);
SAME_LAYOUTS(uint);
SAME_LAYOUTS(long);
SAME_LAYOUTS(ulong);
SAME_LAYOUTS(half);
SAME_LAYOUTS(float);
SAME_LAYOUTS(double);

constexpr loft::int4 table[] = {{1}, {1, 2, 3, 4}};
static_assert(loft::dot(table[0] + 1, table[1]) == 11);
static_assert(!std::is_convertible_v<int, loft::int4> && !std::is_constructible_v<loft::int2, int, int, int>);

TEST(Vector, ConstructsAndNamesLanes) {
  EXPECT_EQ(to_string(loft::float4{1}), "Float4{ 1, 0, 0, 0 }");
  EXPECT_EQ(to_string(loft::double3::splat(0.1)), "Double3{ 0.1, 0.1, 0.1 }");
  EXPECT_EQ(to_string(loft::ulong1{-1} - 1), "Ulong1{ 18446744073709551614 }");
  EXPECT_EQ(testing::PrintToString(loft::char8{1, 2, 3, 4, 5, 6, 7, 8}), "Char8{ 1, 2, 3, 4, 5, 6, 7, 8 }");
  loft::short16 v;
  v.w = 3;
  v.sf = 15;
  v[10] = 10;
  EXPECT_EQ(v.s3 + v[15] + v.sa + v.x, 28);
  EXPECT_EQ(loft::as<cl_short16>(v).s[15], 15);
}

TEST(Vector, ViewsAndCopiesMemory) {
  alignas(8) char bytes[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  loft::char8::at(bytes) += 10;
  const loft::char3 three = loft::load<3>(bytes + 6);
  EXPECT_EQ(to_string(three), "Char3{ 17, 18, 9 }");
  loft::store(three, bytes + 1);
  EXPECT_EQ(to_string(loft::char8::at(static_cast<const char*>(bytes))), "Char8{ 11, 17, 18, 9, 15, 16, 17, 18 }");
}

TEST(Vector, LanesKeepTheirWidth) {
  EXPECT_EQ(to_string((loft::uchar2{200, 1} + 100) / 2), "Uchar2{ 22, 50 }");
  EXPECT_EQ(to_string(loft::ushort2{65535, 2} * 65535), "Ushort2{ 1, 65534 }");
  EXPECT_EQ(to_string(loft::int2{-1, 1} << loft::int2{1, 33}), "Int2{ -2, 2 }");
  EXPECT_EQ(to_string(~loft::int2{7, -8} >> 1), "Int2{ -4, 3 }");
  EXPECT_EQ(to_string(1 - loft::half2{2048, 0.25} * 2), "Half2{ -4096, 0.5 }");
}

TEST(Vector, ComparesSelectsAndConverts) {
  const loft::float4 v{-1.5, 300, NAN, 7.9};
  EXPECT_EQ(to_string(v > 0), "Int4{ 0, -1, 0, -1 }");
  EXPECT_EQ(to_string(loft::select(v, 0, loft::isnan(v) || v < 0)), "Float4{ 0, 300, 0, 7.9 }");
  EXPECT_TRUE(loft::any(v == 300) && !loft::all(v == v));
  EXPECT_EQ(to_string(loft::convert_sat<loft::uchar>(v)), "Uchar4{ 0, 255, 0, 7 }");
  EXPECT_EQ(to_string(loft::convert_sat<char>(loft::long3{-999, 5, 999})), "Char3{ -128, 5, 127 }");
  EXPECT_EQ(to_string(loft::convert<int>(v.lo())), "Int2{ -1, 300 }");
  EXPECT_EQ(to_string(loft::clamp(loft::abs(v.lo()), 2, 9)), "Float2{ 2, 9 }");
}

TEST(Vector, RearrangesLanes) {
  const loft::int4 v = table[1];
  EXPECT_EQ(to_string(loft::join(v.odd(), v.even())), "Int4{ 2, 4, 1, 3 }");
  EXPECT_EQ(to_string(v.swizzle<3, 3, 1>().hi()), "Int2{ 2, 0 }");
}

TEST(Vector, HasMaths) {
  EXPECT_EQ(to_string(loft::cross(loft::float3{1, 2, 3}, loft::float3{4, 5, 6})), "Float3{ -3, 6, -3 }");
  EXPECT_EQ(to_string(loft::normalize(loft::double2{3, 4})), "Double2{ 0.6, 0.8 }");
  EXPECT_EQ(to_string(loft::pow(loft::rsqrt(loft::half2{4, 16}), 2)), "Half2{ 0.25, 0.0625 }");
  const loft::float1 near_one{1 + 0x1p-13F};
  EXPECT_EQ(loft::fma(near_one, near_one, -1).x, 0x1p-12F + 0x1p-26F);
}

}  // namespace
