// Times CUB, Thrust and cuRAND on the inputs of `src/algorithms/rows.rs`. The arguments name the rows, and each line of
// the output has a row, a type, the logarithm of a length, and microseconds. Temporary storage is allocated beforehand.
#include <set>
#include <string>
#include <cub/cub.cuh>
#include <curand.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>
#include "harness.cuh"

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;

std::set<std::string> wanted;
int size, n;

template <class F> void timed(const char* name, const char* type, F run) {
    if (wanted.count(name)) printf("%s %s %d %.2f\n", name, type, size, time_us(run));
}

// Times a function of CUB's, whose first two arguments are its temporary storage.
#define CUB(name, type, function, ...) do { \
    size_t bytes = 0; \
    OK(cub::function(nullptr, bytes, __VA_ARGS__)); \
    Array<char> storage(bytes + 1); \
    timed(name, type, [&] { OK(cub::function(storage.p, bytes, __VA_ARGS__)); }); \
} while (0)

template <class T> struct Random { __device__ T operator()(size_t i) const { return T(bits(i, 1)); } };
template <class T> struct Sparse { __device__ T operator()(size_t i) const { return T(bits(i, 1) % 8 == 0); } };
template <class T> struct Binned { __device__ T operator()(size_t i) const { return T(bits(i, 1) % 200); } };
struct Runs { __device__ u32 operator()(size_t i) const { return i / 11; } };
struct IsOdd { template <class T> __device__ bool operator()(T x) const { return x & 1; } };
struct Gray { template <class T> __device__ T operator()(T x) const { return x ^ x >> 1; } };

template <class T> void numbers(const char* type) {
    Array<T> sparse(n, Sparse<T>{}), binned(n, Binned<T>{}), sum(1);
    Array<u32> counts(100);
    CUB("reduce", type, DeviceReduce::Sum, sparse.p, sum.p, n);
    CUB("histogram", type, DeviceHistogram::HistogramEven, binned.p, counts.p, 101, T(0), T(200), n);
}

template <class T> void integers(const char* type) {
    numbers<T>(type);
    Array<T> x(n, Random<T>{}), y(n);
    Array<u32> keys(n, Runs{}), other(n);
    Array<int64_t> count(1);
    CUB("sort", type, DeviceRadixSort::SortKeys, x.p, y.p, n);
    CUB("sort_by_key", type, DeviceRadixSort::SortPairs, x.p, y.p, keys.p, other.p, n);
    CUB("copy_if", type, DeviceSelect::If, x.p, y.p, count.p, n, IsOdd{});
    CUB("argmin", type, DeviceReduce::ArgMin, x.p, y.p, count.p, n);
    CUB("inclusive_scan", type, DeviceScan::InclusiveSum, x.p, y.p, n);
    CUB("reduce_by_key", type, DeviceReduce::ReduceByKey, keys.p, other.p, x.p, y.p, count.p, cuda::std::plus<T>{}, n);
    timed("transform", type, [&] { OK(cub::DeviceTransform::Transform(x.p, y.p, n, Gray{})); });
}

void words() {
    size_t len = n;
    Array<u32> x(n, Random<u32>{}), y(n), keys(n, Runs{}), count(1);
    Array<u32> shuffled(n, [=] __device__(size_t i) { return u32(i * 2654435761ull % len); });
    Array<u32> sorted(1 << 16, [] __device__(size_t i) { return u32(i << 16); });
    Array<int> offsets(n / 64 + 1, [=] __device__(size_t s) { return int(s ? min(s * 64 + bits(s, 2) % 64, len) : 0); });
    CUB("sort_by", "u32", DeviceMergeSort::StableSortKeysCopy, x.p, y.p, n, cuda::std::less<u32>{});
    CUB("segmented_sort", "u32", DeviceSegmentedSort::StableSortKeys, x.p, y.p, n, n / 64, offsets.p, offsets.p + 1);
    CUB("segmented_reduce", "u32", DeviceSegmentedReduce::Sum, x.p, y.p, n / 64, offsets.p, offsets.p + 1);
    CUB("partition", "u32", DevicePartition::If, x.p, y.p, count.p, n, IsOdd{});
    CUB("unique", "u32", DeviceSelect::Unique, keys.p, y.p, count.p, n);
    CUB("inclusive_scan_by_key", "u32", DeviceScan::InclusiveSumByKey, keys.p, x.p, y.p, n);
    auto policy = thrust::cuda::par_nosync;
    timed("gather", "u32", [&] { thrust::gather(policy, shuffled.p, shuffled.p + n, x.p, y.p); });
    timed("scatter", "u32", [&] { thrust::scatter(policy, x.p, x.p + n, shuffled.p, y.p); });
    timed("lower_bound", "u32", [&] { thrust::lower_bound(policy, sorted.p, sorted.p + sorted.n, x.p, x.p + n, y.p); });
}

void draws() {
    curandGenerator_t rng;
    OK(curandCreateGenerator(&rng, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    Array<double> out(n);
    timed("uniform", "u32", [&] { OK(curandGenerate(rng, reinterpret_cast<u32*>(out.p), n)); });
    timed("uniform", "f32", [&] { OK(curandGenerateUniform(rng, reinterpret_cast<float*>(out.p), n)); });
    timed("uniform", "f64", [&] { OK(curandGenerateUniformDouble(rng, out.p, n)); });
    timed("normal", "f32", [&] { OK(curandGenerateNormal(rng, reinterpret_cast<float*>(out.p), n, 0, 1)); });
    timed("normal", "f64", [&] { OK(curandGenerateNormalDouble(rng, out.p, n, 0, 1)); });
    OK(curandDestroyGenerator(rng));
}

int main(int count, char** names) {
    wanted.insert(names + 1, names + count);
    for (int logarithm : {16, 26}) {
        size = logarithm, n = 1 << size;
        draws();
        integers<u8>("u8");
        integers<u32>("u32");
        integers<u64>("u64");
        numbers<float>("f32");
        words();
    }
}
