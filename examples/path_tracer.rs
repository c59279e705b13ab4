//! Traces paths of light among spheres. It writes the picture to the file that its argument names, in the PPM format.

use glam::Vec3;
use sycl_rs::prelude::*;
use sycl_rs::random::Philox;

const BOUNCES: usize = 6;

#[device]
#[derive(Clone, Copy)]
enum Surface {
    Matt,
    Metal { roughness: f32 },
    Lamp,
}

#[device]
#[derive(Clone, Copy)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    colour: Vec3,
    surface: Surface,
}

#[device]
#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    /// A unit vector.
    direction: Vec3,
}

#[device]
impl Sphere {
    /// How far a ray goes before it meets the sphere from outside.
    fn distance(&self, ray: Ray) -> Option<f32> {
        let to_centre = self.centre - ray.origin;
        let along = to_centre.dot(ray.direction);
        let depth = self.radius * self.radius - (to_centre - along * ray.direction).length_squared();
        (depth > 0.0).then(|| along - depth.sqrt()).filter(|&distance| distance > 1e-3)
    }
}

struct World {
    spheres: Buffer<Sphere>,
    sky: Vec3,
    samples: u32,
}

#[device(from = &World)]
struct Scene<'a> {
    spheres: &'a [Sphere],
    sky: Vec3,
    samples: u32,
}

#[device]
impl Scene<'_> {
    /// The light that comes back along one random path.
    fn light(&self, mut ray: Ray, rng: &mut Philox) -> Vec3 {
        let mut tint = Vec3::ONE;
        for _ in 0..BOUNCES {
            let hits = self.spheres.iter().filter_map(|sphere| Some((sphere.distance(ray)?, sphere)));
            let Some((distance, sphere)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else { return tint * self.sky };
            let point = ray.origin + distance * ray.direction;
            let normal = (point - sphere.centre) / sphere.radius;
            let anywhere = Vec3::new(rng.normal(), rng.normal(), rng.normal()).normalize_or(normal);
            tint *= sphere.colour;
            let onward = match sphere.surface {
                Surface::Matt => normal + anywhere,
                Surface::Metal { roughness } => ray.direction.reflect(normal) + roughness * anywhere,
                Surface::Lamp => return tint,
            };
            ray = Ray { origin: point, direction: onward.normalize_or(normal) };
        }
        Vec3::ZERO
    }

    fn pixel(&self, [row, column]: [usize; 2], [height, width]: [usize; 2]) -> [u8; 3] {
        let (mut rng, mut sum) = (Philox::new(row as u64, column as u64), Vec3::ZERO);
        for _ in 0..self.samples {
            let right = column as f32 + rng.uniform::<f32>() - 0.5 * width as f32;
            let up = 0.5 * height as f32 - row as f32 - rng.uniform::<f32>();
            let direction = Vec3::new(right, up, -1.2 * height as f32).normalize();
            sum += self.light(Ray { origin: Vec3::new(0.0, 1.2, 6.0), direction }, &mut rng);
        }
        // A root is near enough to a screen's gamma.
        (sum / self.samples as f32).to_array().map(|light| (255.0 * light.sqrt()) as u8)
    }
}

#[kernel]
fn render(item: Item<2>, scene: Scene<'_>, mut image: ViewMut<'_, [u8; 3], 2>) {
    image[item.id()] = scene.pixel(item.id(), item.range());
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sphere = |centre: [f32; 3], radius, colour: [f32; 3], surface| Sphere {
        centre: centre.into(),
        radius,
        colour: colour.into(),
        surface,
    };
    let spheres = [
        sphere([0.0, -100.0, 0.0], 100.0, [0.6, 0.6, 0.6], Surface::Matt),
        sphere([-2.1, 1.0, 0.0], 1.0, [0.8, 0.2, 0.1], Surface::Matt),
        sphere([0.0, 1.0, -1.0], 1.0, [0.9, 0.9, 0.9], Surface::Metal { roughness: 0.0 }),
        sphere([2.1, 1.0, 0.0], 1.0, [0.9, 0.7, 0.3], Surface::Metal { roughness: 0.3 }),
        sphere([-1.0, 7.0, 3.0], 2.0, [6.0, 5.5, 5.0], Surface::Lamp),
    ];
    let queue = Queue::new()?;
    let (shape @ [height, width], samples) =
        if queue.device().has(Aspect::Emulated) { ([9, 16], 2) } else { ([360, 640], 128) };
    let world = World { spheres: Buffer::from(spheres), sky: Vec3::new(0.2, 0.3, 0.5), samples };
    let mut image = Grid::zeroed(shape);
    queue.parallel_for(shape, render(&world, &mut image))?;
    let pixels = image.to_vec()?;

    // The same functions run on the host, and give the same bits.
    let scene = Scene { spheres: &spheres, sky: world.sky, samples };
    for (index, &found) in pixels.iter().enumerate().step_by(pixels.len() / 101) {
        assert_eq!(found, scene.pixel([index / width, index % width], shape));
    }
    match std::env::args_os().nth(1) {
        Some(path) => {
            std::fs::write(path, [format!("P6 {width} {height} 255\n").as_bytes(), pixels.as_flattened()].concat())?
        }
        None => println!("the picture of {width} by {height} pixels is right; name a file to save it"),
    }
    Ok(())
}
