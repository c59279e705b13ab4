//! The distance from each of many places to one, from which a search picks the nearest.

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    latitude: f32,
    longitude: f32,
}

#[device]
impl Place {
    fn distance_to(&self, other: &Place) -> f32 {
        ((self.latitude - other.latitude).powi(2) + (self.longitude - other.longitude).powi(2)).sqrt()
    }
}

impl Element for Place {
    fn numbers(self) -> impl Iterator<Item = f64> {
        [self.latitude, self.longitude].numbers()
    }
}

#[kernel(contract)]
fn measure(item: Item, distances: &mut [f32], places: &[Place], target: Place) {
    distances[item.id()] = places[item.id()].distance_to(&target);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict distances, const float2* restrict places, float latitude, float longitude, int n) {
    int i = id_x();
    if (i >= n) return;
    float north = places[i].x - latitude, east = places[i].y - longitude;
    distances[i] = sqrtf(north * north + east * east);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, target) = (bench.size(5_120_000, 1_280_000, 13), Place { latitude: 30.0, longitude: 90.0 });
    let places =
        bench.input(n, |i| Place { latitude: 70.0 * unit(i, 1) as f32, longitude: 358.0 * unit(i, 2) as f32 })?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-6,
        ours: &|distances| bench.queue.parallel_for(n, measure(distances, &places.device, target)),
        rayon: &|distances| {
            distances.par_iter_mut().zip(&places.host).for_each(|(it, place)| *it = place.distance_to(&target))
        },
        grids: &[grid([n], [256])],
        arguments: &[&places, &target.latitude, &target.longitude, &n],
    })
}
