//! Casts rays through a cube of bytes, with trilinear samples, until each ray is nearly absorbed.

use crate::suite::prelude::*;

#[device]
struct Volume<'a> {
    voxels: &'a [u8],
    side: usize,
}

#[device]
impl Volume<'_> {
    fn density(&self, p: Vec3) -> f32 {
        let (x, y, z) = (p.x as usize, p.y as usize, p.z as usize);
        let mix = |a: f32, b: f32, t: f32| a + (b - a) * t;
        let line = |at: usize| mix(f32::from(self.voxels[at]), f32::from(self.voxels[at + 1]), p.x - x as f32);
        let plane = |at: usize| mix(line(at), line(at + self.side), p.y - y as f32);
        let at = (z * self.side + y) * self.side + x;
        mix(plane(at), plane(at + self.side * self.side), p.z - z as f32) * (1.0 / 255.0)
    }

    fn brightness(&self, [row, column]: [usize; 2], n: usize) -> f32 {
        let (u, v) = (column as f32 / n as f32 - 0.5, row as f32 / n as f32 - 0.5);
        let origin = Vec3::new(0.5 + 0.5 * u, 0.5 + 0.5 * v, 0.0) * (self.side - 1) as f32;
        let (direction, absorption) = (Vec3::new(0.4 * u, 0.4 * v, 0.9), 16.0 / self.side as f32);
        let (mut light, mut clearness) = (0.0, 1.0);
        for step in 0..self.side {
            let density = self.density(origin + direction * step as f32);
            let absorbed = clearness * density * absorption;
            light += absorbed * density;
            clearness -= absorbed;
            if clearness < 1e-3 {
                break;
            }
        }
        light
    }
}

#[kernel(contract)]
fn render(item: Item<2>, image: &mut [f32], voxels: &[u8], side: usize, n: usize) {
    let [row, column] = item.id();
    image[row * n + column] = Volume { voxels, side }.brightness([row, column], n);
}

pub(super) const CUDA: &str = "
__device__ float mix(float a, float b, float t) { return a + (b - a) * t; }
__device__ float sample(const uint8_t* restrict voxels, int side, Vec3 p) {
    int x = p.x, y = p.y, z = p.z, at = (z * side + y) * side + x;
    auto line = [&](int at) { return mix(voxels[at], voxels[at + 1], p.x - x); };
    auto plane = [&](int at) { return mix(line(at), line(at + side), p.y - y); };
    return mix(plane(at), plane(at + side * side), p.z - z) * (1.0f / 255);
}
KERNEL plain(float* restrict image, const uint8_t* restrict voxels, int side, int n) {
    int row = id_y(), column = id_x();
    if (row >= n || column >= n) return;
    float u = float(column) / n - 0.5f, v = float(row) / n - 0.5f, absorption = 16.0f / side;
    Vec3 origin = Vec3{0.5f + 0.5f * u, 0.5f + 0.5f * v, 0} * float(side - 1), direction = {0.4f * u, 0.4f * v, 0.9f};
    float light = 0, clearness = 1;
    for (int step = 0; step < side; step++) {
        float density = sample(voxels, side, origin + direction * float(step));
        float absorbed = clearness * density * absorption;
        light += absorbed * density;
        clearness -= absorbed;
        if (clearness < 1e-3f) break;
    }
    image[row * n + column] = light;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (side, n) = (bench.size(256, 64, 18), bench.size(512, 56, 4));
    let voxels = bench.input(side.pow(3), |i| bits(i, 1) as u8)?;
    let volume = Volume { voxels: &voxels.host, side };
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        // A rounding can end a ray one step sooner.
        tolerance: 1e-3,
        ours: &|image| bench.queue.parallel_for([n, n], render(image, &voxels.device, side, n)),
        rayon: &|image| fill_rows(image, n, |at| volume.brightness(at, n)),
        grids: &[grid([n, n], [16, 16])],
        arguments: &[&voxels, &side, &n],
    })
}
