//! Lennard-Jones atoms in a periodic box, moved by velocity Verlet. A cell list finds each atom's neighbours.

use glam::{IVec3, Vec3};
use sycl_rs::prelude::*;
use sycl_rs::random::Philox;

const CUTOFF: f32 = 2.5;
/// The box starts as a lattice with two atoms along each edge of a cell.
const SPACING: f32 = CUTOFF / 2.0;
const TIME_STEP: f32 = 0.002;

#[device]
#[derive(Clone, Copy)]
struct Atom {
    position: Vec3,
    velocity: Vec3,
}

/// A cube of cells, each as wide as the cutoff. It repeats along every axis.
#[device]
#[derive(Clone, Copy)]
struct Space {
    cells: usize,
}

#[device]
impl Space {
    fn side(self) -> f32 {
        self.cells as f32 * CUTOFF
    }

    fn cell_of(self, position: Vec3) -> IVec3 {
        (position / CUTOFF).floor().as_ivec3()
    }

    fn wrapped(self, cell: IVec3) -> [usize; 3] {
        cell.to_array().map(|index| index.rem_euclid(self.cells as i32) as usize)
    }

    /// The force on one atom from the nearest image of another, and its half of their energy.
    fn interaction(self, on: Vec3, from: Vec3) -> (Vec3, f32) {
        let apart = on - from - self.side() * ((on - from) / self.side() + 0.5).floor();
        let squared = apart.length_squared();
        if squared == 0.0 || squared >= CUTOFF * CUTOFF {
            return (Vec3::ZERO, 0.0);
        }
        let potential = |squared: f32| 4.0 * (squared.powi(-6) - squared.powi(-3));
        let force = 24.0 * (2.0 * squared.powi(-6) - squared.powi(-3)) / squared;
        (apart * force, 0.5 * (potential(squared) - potential(CUTOFF * CUTOFF)))
    }
}

struct System {
    space: Space,
    /// The atoms, sorted by their cells.
    atoms: Buffer<Atom>,
    cells: Buffer<usize>,
    /// For each cell, the index of its first atom and the index after its last.
    starts: Buffer<usize>,
    ends: Buffer<usize>,
    forces: Buffer<Vec3>,
    energies: Buffer<f32>,
}

/// The parts of a [`System`] that [`find_forces`] borrows.
#[device(from = &mut System)]
struct Neighbourhood<'a> {
    space: Space,
    atoms: &'a [Atom],
    starts: &'a [usize],
    ends: &'a [usize],
    forces: &'a mut [Vec3],
    energies: &'a mut [f32],
}

#[kernel(contract)]
fn find_forces(item: Item, system: Neighbourhood<'_>) {
    let Neighbourhood { space, atoms, starts, ends, forces, energies } = system;
    let (starts, ends) = (View::new(starts, [space.cells; 3]), View::new(ends, [space.cells; 3]));
    let (own, mut force, mut energy) = (atoms[item.id()].position, Vec3::ZERO, 0.0);
    for near in 0..27 {
        let cell = space.wrapped(space.cell_of(own) + IVec3::new(near / 9, near / 3 % 3, near % 3) - 1);
        for other in &atoms[starts[cell]..ends[cell]] {
            let (push, share) = space.interaction(own, other.position);
            (force, energy) = (force + push, energy + share);
        }
    }
    (forces[item.id()], energies[item.id()]) = (force, energy);
}

impl System {
    fn new(queue: &Queue, space: Space) -> sycl_rs::Result<Self> {
        let (edge, cells) = (2 * space.cells, space.cells.pow(3));
        let atom = |index: usize| {
            let site = [index / edge / edge, index / edge % edge, index % edge].map(|step| step as f32 + 0.5);
            let mut rng = Philox::new(1, index as u64);
            Atom { position: SPACING * Vec3::from(site), velocity: Vec3::new(rng.normal(), rng.normal(), rng.normal()) }
        };
        let atoms = Buffer::from_iter((0..edge.pow(3)).map(atom));
        let mut system = Self {
            space,
            cells: Buffer::zeroed(atoms.len()),
            starts: Buffer::zeroed(cells),
            ends: Buffer::zeroed(cells),
            forces: Buffer::zeroed(atoms.len()),
            energies: Buffer::zeroed(atoms.len()),
            atoms,
        };
        system.update_forces(queue)?;
        Ok(system)
    }

    fn update_forces(&mut self, queue: &Queue) -> sycl_rs::Result<Event> {
        let (space, all_cells) = (self.space, 0..self.starts.len());
        let cell_number = function!(|atom: Atom| {
            let [x, y, z] = space.wrapped(space.cell_of(atom.position));
            (x * space.cells + y) * space.cells + z
        });
        queue.transform(&self.atoms, &mut self.cells, cell_number)?;
        queue.sort_by_key(&mut self.cells, &mut self.atoms, Ascending)?;
        queue.lower_bound(&self.cells, all_cells.clone(), &mut self.starts, Ascending)?;
        queue.upper_bound(&self.cells, all_cells, &mut self.ends, Ascending)?;
        queue.parallel_for(self.atoms.len(), find_forces(self))
    }

    /// Accelerates the atoms for half a step, and then moves them for the time `drift`.
    fn kick(&mut self, queue: &Queue, drift: f32) -> sycl_rs::Result<Event> {
        let advanced = function!(|(atom, force): (Atom, Vec3)| {
            let velocity = atom.velocity + force * (0.5 * TIME_STEP);
            Atom { position: atom.position + velocity * drift, velocity }
        });
        queue.transform_in_place_with(&mut self.atoms, &self.forces, advanced)
    }

    fn energy(&self, queue: &Queue) -> sycl_rs::Result<f32> {
        let total = function!(|(atom, potential): (Atom, f32)| 0.5 * atom.velocity.length_squared() + potential);
        Ok(queue.transform_reduce((&self.atoms, &self.energies), Plus, total)? / self.atoms.len() as f32)
    }
}

fn main() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    let (cells, steps) = if queue.device().has(Aspect::Emulated) { (3, 2) } else { (8, 200) };
    let mut system = System::new(&queue, Space { cells })?;
    let before = system.energy(&queue)?;
    for _ in 0..steps {
        system.kick(&queue, TIME_STEP)?;
        system.update_forces(&queue)?;
        system.kick(&queue, 0.0)?;
    }
    let after = system.energy(&queue)?;
    assert!((after - before).abs() < 1e-3, "an atom's energy has gone from {before} to {after}");

    // The cell list has missed no neighbour if a search of all atoms finds the same forces.
    let atoms = system.atoms.to_vec()?;
    for (atom, found) in atoms.iter().zip(system.forces.to_vec()?).step_by(37) {
        let expected: Vec3 = atoms.iter().map(|other| system.space.interaction(atom.position, other.position).0).sum();
        assert!(found.distance(expected) < 1e-3 * (1.0 + expected.length()), "{found} is not {expected}");
    }
    println!("in {steps} steps, the mean energy of {} atoms has gone from {before} to {after}", atoms.len());
    Ok(())
}
