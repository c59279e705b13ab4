//! Potentials between the atoms of nearby cells. A work-group stages each cell in local memory.

use crate::suite::prelude::*;

/// The most atoms in a cell.
const CAPACITY: usize = 128;
const NEIGHBOURS: usize = 27;

#[device]
fn potential(here: Vec3, others: &[Vec3]) -> f32 {
    others.iter().map(|&other| (-2.0 * (here - other).dot(here - other)).exp()).sum()
}

#[device]
fn members(cell: usize, starts: &[u32]) -> std::ops::Range<usize> {
    starts[cell] as usize..starts[cell + 1] as usize
}

#[kernel(contract)]
fn potentials(item: NdItem, out: &mut [f32], atoms: &[Vec3], starts: &[u32], nearby: &[u32]) {
    let (cell, t, tile) = (item.group_id(), item.local_id(), item.local_array::<Vec3, CAPACITY>());
    let (own, mut sum) = (&atoms[members(cell, starts)], 0.0);
    for &other in &nearby[cell * NEIGHBOURS..][..NEIGHBOURS] {
        let others = &atoms[members(other as usize, starts)];
        for j in (t..others.len()).step_by(item.local_range()) {
            tile[j] = others[j];
        }
        item.barrier();
        if let Some(&here) = own.get(t) {
            sum += potential(here, &tile[..others.len()]);
        }
        item.barrier();
    }
    if t < own.len() {
        out[cell * CAPACITY + t] = sum;
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const Vec3* restrict atoms, const int* restrict starts, const int* restrict nearby) {
    __shared__ Vec3 tile[128];
    int cell = blockIdx.x, t = threadIdx.x;
    bool has_atom = starts[cell] + t < starts[cell + 1];
    Vec3 here = has_atom ? atoms[starts[cell] + t] : Vec3{};
    float sum = 0;
    for (int k = 0; k < 27; k++) {
        int other = nearby[cell * 27 + k], first = starts[other], count = starts[other + 1] - first;
        for (int j = t; j < count; j += blockDim.x) tile[j] = atoms[first + j];
        __syncthreads();
        float part = 0;
        if (has_atom)
            for (int j = 0; j < count; j++) part += expf(-2 * dot(here - tile[j], here - tile[j]));
        sum += part;
        __syncthreads();
    }
    if (has_atom) out[cell * 128 + t] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let cells = bench.size(4096, 12, 1);
    let (least, mut starts) = (bench.size(64, 64, 3), vec![0]);
    (0..cells).for_each(|cell| starts.push(starts[cell] + least + bits(cell, 1) as usize % least));
    let (atoms, starts) =
        (bench.input(starts[cells], |i| Vec3::random(i, 2))?, bench.input(cells + 1, |i| starts[i] as u32)?);
    let nearby = bench.input(cells * NEIGHBOURS, |k| ((k / NEIGHBOURS + 5 * (k % NEIGHBOURS)) % cells) as u32)?;
    let (range, of) = (NdRange::new(cells * CAPACITY, CAPACITY), |cell| &atoms.host[members(cell, &starts.host)]);
    let one_cell = |(cell, out): (usize, &mut [f32])| {
        let nearby = &nearby.host[cell * NEIGHBOURS..][..NEIGHBOURS];
        for (out, &here) in out.iter_mut().zip(of(cell)) {
            *out = nearby.iter().map(|&other| potential(here, of(other as usize))).sum();
        }
    };
    bench.compare(Case {
        output: Buffer::zeroed(cells * CAPACITY),
        tolerance: 1e-5,
        ours: &|out| bench.queue.parallel_for(range, potentials(out, &atoms.device, &starts.device, &nearby.device)),
        rayon: &|out| out.par_chunks_mut(CAPACITY).enumerate().for_each(one_cell),
        grids: &[grid([cells * CAPACITY], [CAPACITY])],
        arguments: &[&atoms, &starts, &nearby],
    })
}
