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
template <class T> struct Runs { __device__ T operator()(size_t i) const { return T(i / 11); } };
template <class T> struct Spread { __device__ T operator()(size_t i) const { return T(i << 48 >> (64 - 8 * sizeof(T))); } };
struct Ascending { __device__ u32 operator()(size_t i) const { return i; } };
struct Shuffled { size_t len; __device__ u32 operator()(size_t i) const { return i * 2654435761ull % len; } };
struct Offsets { size_t len; __device__ int operator()(size_t s) const { return s ? min(s * 64 + bits(s, 2) % 64, len) : 0; } };
struct IsOdd { template <class T> __device__ bool operator()(T x) const { return x & 1; } };
struct Gray { template <class T> __device__ T operator()(T x) const { return x ^ x >> 1; } };

template <class T> void numbers(const char* type) {
    Array<T> sparse(n, Sparse<T>{}), binned(n, Binned<T>{}), sum(1);
    Array<u32> counts(100);
    CUB("reduce", type, DeviceReduce::Sum, sparse.p, sum.p, n);
    CUB("histogram", type, DeviceHistogram::HistogramEven, binned.p, counts.p, 101, T(0), T(200), n);
}

template <class T> void segments(const char* type) {
    Array<T> x(n, Random<T>{}), y(n);
    Array<int> offsets(n / 64 + 1, Offsets{size_t(n)});
    CUB("segmented_sort", type, DeviceSegmentedSort::StableSortKeys, x.p, y.p, n, n / 64, offsets.p, offsets.p + 1);
    CUB("segmented_reduce", type, DeviceSegmentedReduce::Sum, x.p, y.p, n / 64, offsets.p, offsets.p + 1);
}

template <class T> void indexed(const char* type) {
    Array<T> x(n, Random<T>{}), y(n), sorted(1 << 16, Spread<T>{});
    Array<u32> shuffled(n, Shuffled{size_t(n)}), ascending(n, Ascending{}), found(n);
    CUB("argsort", type, DeviceRadixSort::SortPairs, x.p, y.p, ascending.p, found.p, n);
    auto policy = thrust::cuda::par_nosync;
    timed("gather", type, [&] { thrust::gather(policy, shuffled.p, shuffled.p + n, x.p, y.p); });
    timed("scatter", type, [&] { thrust::scatter(policy, x.p, x.p + n, shuffled.p, y.p); });
    timed("lower_bound", type, [&] { thrust::lower_bound(policy, sorted.p, sorted.p + sorted.n, x.p, x.p + n, found.p); });
}

template <class T> void integers(const char* type) {
    numbers<T>(type);
    segments<T>(type);
    indexed<T>(type);
    Array<T> x(n, Random<T>{}), y(n), runs(n, Runs<T>{});
    Array<u32> keys(n, Runs<u32>{}), other(n);
    Array<int64_t> count(1);
    CUB("sort", type, DeviceRadixSort::SortKeys, x.p, y.p, n);
    CUB("sort_by_key", type, DeviceRadixSort::SortPairs, x.p, y.p, keys.p, other.p, n);
    CUB("sort_by", type, DeviceMergeSort::StableSortKeysCopy, x.p, y.p, n, cuda::std::less<T>{});
    CUB("partition", type, DevicePartition::If, x.p, y.p, count.p, n, IsOdd{});
    CUB("unique", type, DeviceSelect::Unique, runs.p, y.p, count.p, n);
    CUB("inclusive_scan_by_key", type, DeviceScan::InclusiveSumByKey, keys.p, x.p, y.p, n);
    CUB("copy_if", type, DeviceSelect::If, x.p, y.p, count.p, n, IsOdd{});
    CUB("argmin", type, DeviceReduce::ArgMin, x.p, y.p, count.p, n);
    CUB("inclusive_scan", type, DeviceScan::InclusiveSum, x.p, y.p, n);
    CUB("reduce_by_key", type, DeviceReduce::ReduceByKey, keys.p, other.p, x.p, y.p, count.p, cuda::std::plus<T>{}, n);
    timed("transform", type, [&] { OK(cub::DeviceTransform::Transform(x.p, y.p, n, Gray{})); });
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
    }
}
